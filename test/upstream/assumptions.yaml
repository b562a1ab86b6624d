# What appset-ext copies from Argo CD, or takes for granted about it. Nothing else tells us when one of
# these stops being true, so the test beside this file fails whenever the code behind one changes.
#
# To check one again: read the change to its upstream code, mend what is under "ours" if it no longer
# holds, and run `make assumptions`.
#
# An upstream entry is a file or folder of Argo CD's, and then either the names of declarations in it,
# or a /regular expression/ for lines. Comments and layout do not count.

- name: client-calls
  assumes: >-
    The reconciler makes only the calls that our client handles, which refuses any other. It updates
    a set only while that is being deleted, patches only a set's metadata, and writes status by Update.
    Every List is of this set's Applications, and every Get of a set is of this one.
  ours: [internal/pass/client.go, internal/pass/set.go, internal/inspect/readonly.go]
  upstream:
    - applicationset/controllers /\.(Get|List|Create|Update|Patch|Delete|DeleteAllOf|Apply|SubResource)\(ctx/
    - applicationset/progressivesync /\.(Get|List|Create|Update|Patch|Delete|DeleteAllOf|Apply|SubResource)\(ctx|AppClientset/

- name: validation
  assumes: >-
    Validation reads only an Application's name, project, and its destination's server and name, so one
    that needs no write can be shown with nothing else. It reads the project before "default" is filled in.
  ours: [internal/pass/replay.go, internal/pass/generation.go]
  upstream:
    - applicationset/controllers validateGeneratedApplications
    - util/argo/argo.go GetDestinationCluster

- name: updates
  assumes: >-
    A difference leads to a Patch, and only an Application that is no longer generated gets an Update.
    Beyond the generated fields, the reconciler sets only owner references and the operation. It appends
    the live delete hooks' finalizers again. It announces an update with the reason and message that we drop.
  ours: [internal/pass/applications.go, internal/pass/replay.go, internal/pass/quiet.go]
  upstream:
    - applicationset/controllers createOrUpdateInCluster createInCluster
    - applicationset/utils CreateOrUpdate appEquality

- name: shared-objects
  assumes: >-
    The reconciler changes no map or list of an Application that it is shown, other than the annotations,
    finalizers, owner references and syncPolicy, of which it gets copies. The rest is shared with the store.
  ours: [internal/pass/applications.go, internal/pass/replay.go]
  upstream:
    - applicationset/controllers createOrUpdateInCluster deleteInCluster removeFinalizerOnInvalidDestination removeOwnerReferencesOnDeleteAppSet
    - applicationset/progressivesync SyncDesiredApplications syncApplication PerformReverseDeletion

- name: preserved-fields
  assumes: The annotations and finalizers that survive an update, and how RollingSync turns auto-sync off, are as we copied them.
  ours: [pkg/merge/keeper.go, pkg/merge/keep.go, pkg/tree/parts.go]
  upstream:
    - applicationset/controllers defaultPreservedAnnotations defaultPreservedFinalizers NotifiedAnnotationKey
    - applicationset/progressivesync disableAutomatedSync

- name: status-fields
  assumes: Of an Application's status, only the fields that we decode are read.
  ours: [internal/live/application.go]
  upstream:
    - applicationset/controllers /(?i)app(lication|old|new)?\.Status\b/
    - applicationset/progressivesync /(?i)app(lication)?\.Status\b/
    - applicationset/progressivesync isApplicationWithError
    - applicationset/status BuildResourceStatus
    - pkg/apis/application/v1alpha1/types.go GetRevisions

- name: the-view
  assumes: >-
    Only generating reads a set's template and generators, which the view leaves blank. The view's Strategy
    is not copied between generating and the rollout, so that setting maxUpdate to 0 in it pauses a held set.
  ours: [internal/pass/set.go]
  upstream:
    - applicationset/controllers /\.Spec\.(Template|Generators|IgnoreApplicationDifferences|PreservedFields|Strategy)|applicationSetInfo\.DeepCopy/
    - applicationset/progressivesync /\.Spec\.(Template|Generators|IgnoreApplicationDifferences|PreservedFields|Strategy)|MaxUpdate/

- name: order-of-a-pass
  assumes: >-
    Parameters are asked for once, and rendered in their order, before any Application is read. An error's
    reason depends on whether the generator or the renderer failed. Status is written in every pass, which
    is when our conditions are laid over it.
  ours: [internal/pass/replay.go, internal/pass/conditions.go]
  upstream:
    - applicationset/controllers Reconcile updateResourcesStatus setApplicationSetStatusCondition getMinRequeueAfter
    - applicationset/controllers/template GenerateApplications
    - applicationset/generators Transform GetRelevantGenerators

- name: rollouts
  assumes: A rollout tells a pending change by comparing specs alone, and picks Applications by their live labels.
  ours: [internal/pass/applications.go, internal/controller/applications.go]
  upstream:
    - applicationset/progressivesync PerformProgressiveSyncs buildAppDependencyList UpdateApplicationSetApplicationStatus
    - applicationset/utils SpecsEquivalent

- name: watches
  assumes: We make a pass, or keep one Application, for every event that the stock controller makes a pass for.
  ours: [internal/controller/watches.go, internal/controller/applications.go]
  upstream:
    - applicationset/controllers SetupWithManager getApplicationOwnsHandler shouldRequeueForApplication getApplicationSetOwnsHandler shouldRequeueForApplicationSet
    - applicationset/controllers/clustereventhandler.go queueRelatedAppGenerators
    - applicationset/generators/cluster.go getSecretsByClusterName

- name: rendering
  assumes: Our renderer gives what Argo CD's does, with the same functions, and without those that it removes from sprig.
  ours: [internal/render]
  upstream:
    - applicationset/utils/utils.go init deeplyReplaceWithFilter RenderTemplateParams Replace

- name: stock-rules
  assumes: >-
    ignoreApplicationDifferences deletes what it selects from both sides, as we copied it. In an
    Application's ignoreDifferences, group and kind are globs, while name and namespace are exact.
  ours: [pkg/globalignore/stock.go, pkg/merge/stock.go, internal/validate/resources.go]
  upstream:
    - applicationset/utils BuildIgnoreDiffConfig applyIgnoreDifferences
    - util/argo/normalizers/diff_normalizer.go NewIgnoreNormalizer Normalize Apply
    - util/argo/diff/ignore.go HasIgnoreDifference resolvedIgnores

- name: lists
  assumes: We know what identifies the elements of each list in a spec, and which of its fields exclude each other.
  ours: [pkg/tree/pair.go, pkg/merge/guards.go]
  upstream:
    - pkg/apis/application/v1alpha1/types.go ApplicationSpec ApplicationSource ApplicationSourceHelm ApplicationSourceKustomize ApplicationSourceJsonnet ApplicationSourcePlugin SyncPolicy ExplicitType

- name: start-up
  assumes: >-
    We wire up the reconciler, generators, webhook, lease and logs as Argo CD's command does. Importing
    Argo CD turns client-go's InOrderInformers off for the whole process, and we turn it on again.
  ours: [internal/argocd, internal/controller/manager.go]
  upstream:
    - cmd/argocd-applicationset-controller/commands NewCommand startWebhookServer
    - cmd/main.go init
    - util/settings/settings.go ConfigureGoClientFeatures Enabled
