# Hooks for https://pre-commit.com. See "validate" in docs/commands.md.
- id: appset-ext-validate
  name: appset-ext validate
  description: Checks ignore rules, with an appset-ext that pre-commit builds. The first run takes minutes.
  language: golang
  entry: appset-ext validate --
  files: (?i)\.(ya?ml|json)$
  require_serial: true # so that one run sees the ConfigMap together with the sets
- id: appset-ext-validate-system
  name: appset-ext validate
  description: Checks ignore rules, with the appset-ext on the PATH.
  language: system
  entry: appset-ext validate --
  files: (?i)\.(ya?ml|json)$
  require_serial: true
