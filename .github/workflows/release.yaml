name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  ci:
    uses: ./.github/workflows/ci.yaml
  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write # the release
      packages: write # the image
      id-token: write # signing, with no key to keep
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false # a release is built from source alone
      - uses: docker/setup-qemu-action@v3
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: anchore/sbom-action/download-syft@v0
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Build the archives, their SBOMs and the checksums
        run: make sbom VERSION="$VERSION"
      - name: Sign the checksums
        run: cosign sign-blob --yes --bundle dist/checksums.txt.sigstore.json dist/checksums.txt

      - name: Build, push and sign the image
        run: |
          repository="ghcr.io/${GITHUB_REPOSITORY,,}"
          for arch in amd64 arm64; do
            make image VERSION="$VERSION" ARCH="$arch" IMAGE="$repository:$VERSION-$arch"
            docker push "$repository:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$repository:$VERSION" "$repository:$VERSION-amd64" "$repository:$VERSION-arm64"
          image="$repository@$(docker buildx imagetools inspect "$repository:$VERSION" --format '{{json .Manifest}}' | jq -r .digest)"
          cosign sign --yes --recursive "$image"
          syft "registry:$image" --output "spdx-json=$RUNNER_TEMP/image.spdx.json"
          cosign attest --yes --type spdxjson --predicate "$RUNNER_TEMP/image.spdx.json" "$image"
          echo "IMAGE_DIGEST=$image" >> "$GITHUB_ENV"

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" dist/* --verify-tag --notes "The image is \`$IMAGE_DIGEST\`. See CHANGELOG.md for what an upgrade asks of you."
