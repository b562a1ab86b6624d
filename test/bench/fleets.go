package main

import "strings"

const (
	rollingSync   = `strategy: {type: RollingSync, rollingSync: {steps: [{matchExpressions: [{key: env, operator: In, values: [prod]}]}]}}`
	templatePatch = `templatePatch: "metadata: {annotations: {example.com/upper: '{{ upper .name }}'}}"`

	readsStatus = `select(.status.summary.images | length > 5) | .spec.syncPolicy.syncOptions`
	computes    = `.spec.sources[] | select([.helm.valueFiles[]? | ascii_downcase] | any(endswith("-canary" + ".yaml"))) | .targetRevision`
)

// fleets returns all fleets, where n is the number of Applications in the main one.
func fleets(n int) []*fleet {
	usual := []work{pass, rollout}
	return []*fleet{
		{name: "rules", sets: 1, apps: n, rules: usualRules(), commands: true, works: []work{pass.aim(65), keptEdits.aim(75), repair.aim(100), rollout.aim(20)}},
		{name: "large", sets: n / 10, apps: 100, rules: usualRules(), commands: true, works: []work{restart.aim(23), memory.aim(5), pass.aim(20)}},
		{name: "tiny sets", sets: 2 * n, apps: 1, plain: true, works: []work{restart, memory, pass.aim(6), rollout}},
		{name: "a cluster for each set", sets: n / 2, apps: 1, plain: true, generator: "one cluster", works: []work{secretChange.aim(25)}},
		{name: "small", sets: 1, apps: 20, rules: usualRules(), commands: true, works: []work{restart, memory, pass, repair}},
		{name: "no rules", sets: 1, apps: n, works: []work{pass.aim(6), rollout}},
		{name: "no rules or Go templates", sets: 1, apps: n, plain: true, works: []work{pass.aim(1.5), repair, rollout}},
		{name: "Git", sets: 1, apps: n, plain: true, generator: "git", works: []work{pass, repair, rollout}},
		{name: "clusters", sets: 5, apps: n / 5, plain: true, generator: "clusters", works: usual},
		{name: "templatePatch", sets: 1, apps: n, plain: true, extra: strings.ReplaceAll(templatePatch, " upper ", ""), works: usual},
		{name: "RollingSync", sets: 1, apps: n, plain: true, extra: rollingSync, args: []string{"--enable-progressive-syncs", "--refresh-grace-period-seconds=0"}, works: usual},
		{name: "matrix", sets: 1, apps: n / 5, rules: usualRules(), generator: "matrix", works: usual},
		{name: "templatePatch, rules", sets: 1, apps: n / 5, rules: usualRules(), extra: templatePatch, works: usual},
		{name: "the set's own rules", sets: 1, apps: n / 5, rules: ownRules(), works: usual},
		{name: "manager rule", sets: 1, apps: n / 5, rules: managerRules(), works: usual},
		{name: "onlyEdits and expiry", sets: 1, apps: n / 5, rules: expiringRules(), works: usual},
		{name: "jq over status", sets: 1, apps: n / 5, rules: usualRules(readsStatus), works: usual},
		{name: "jq that computes", sets: 1, apps: n / 5, rules: usualRules(computes), works: usual},
		{name: "1,000-key valuesObject", sets: 1, apps: n / 20, rules: managerRules(), values: 1000, works: usual},
		{name: "4,000 Helm parameters", sets: 1, apps: n / 100, plain: true, rules: managerRules(), parameters: 4000, works: usual},
		{name: "500 rules", sets: 1, apps: max(2, n/200), rules: manyRules(), works: usual},
		{name: "one large set", sets: 1, apps: 10 * n, rules: usualRules(), alone: true, works: []work{memory, pass, repair}},
		{name: "huge", sets: n / 2, apps: 100, rules: usualRules(), smallStatus: true, alone: true, works: []work{restart, memory, pass, peakAfter}},
	}
}
