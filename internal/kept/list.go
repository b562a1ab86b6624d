package kept

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appclientset "github.com/argoproj/argo-cd/v3/pkg/client/clientset/versioned"
	"github.com/go-openapi/jsonpointer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/appset-ext/appset-ext/internal/live"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Cluster is a connection, and the namespace to work in.
type Cluster struct {
	namespace string
	argoCD    rest.Interface
	metadata  metadata.Interface
}

// Connect makes no request yet.
func Connect(config *rest.Config, namespace string) (*Cluster, error) {
	config.QPS = -1 // someone is waiting, and only a few requests are made at a time
	apps, err := appclientset.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	return &Cluster{namespace, apps.ArgoprojV1alpha1().RESTClient(), metadataClient}, err
}

// A Row is one entry of a ledger.
type Row struct {
	// Application and ApplicationSet are namespace/name.
	Application    string `json:"application"`
	ApplicationSet string `json:"applicationSet"`
	// Path is a pointer into the live Application. A list element that was removed has the index -.
	Path string `json:"path"`
	// Value is null, and Removed true, where the field's absence is kept.
	Value    any        `json:"value"`
	Removed  bool       `json:"removed"`
	Manager  string     `json:"manager"`
	Since    time.Time  `json:"since"`
	Until    *time.Time `json:"until"`
	Rule     string     `json:"rule"`
	HeldBack bool       `json:"heldBack"`
	Stranded bool       `json:"stranded"`

	key, set types.NamespacedName
	address  string
	// pending is the Application's release annotation, if it has one.
	pending string
}

// A List is the entries that a filter picks.
type List struct {
	Items []Row `json:"items"`

	now            time.Time
	withNamespaces bool
}

// List returns the entries by Application and field.
func (c *Cluster) List(ctx context.Context, f Filter) (*List, error) {
	list := &List{Items: []Row{}, now: time.Now(), withNamespaces: f.AllNamespaces}
	namespace := c.namespace
	if f.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	names := slices.Compact(slices.Sorted(slices.Values(f.Applications)))
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		// Version 0 reads the API server's cache. A large list from etcd takes six times as long.
		in, options, found := namespace, metav1.ListOptions{LabelSelector: f.Selector, ResourceVersion: "0"}, false
		if given, bare, ok := strings.Cut(name, "/"); ok {
			in, name = given, bare
		}
		if name != "" { // a list, so that no other right is needed
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
		}
		if err := live.Scan(ctx, c.argoCD, in, options, func(app *live.Application) {
			found = true
			list.add(app, f)
		}); err != nil {
			return nil, err
		}
		if name != "" && !found && f.Selector == "" {
			return nil, fmt.Errorf("there is no Application %q in the namespace %q: give its namespace with -n, or write NAMESPACE/NAME", name, in)
		}
	}
	slices.SortStableFunc(list.Items, func(a, b Row) int {
		return cmp.Or(strings.Compare(a.Application, b.Application), strings.Compare(a.address, b.address))
	})
	list.Items = slices.CompactFunc(list.Items, func(a, b Row) bool { return a.key == b.key && a.address == b.address })
	return list, nil
}

func (l *List) add(app *live.Application, f Filter) {
	set, owned := app.Owner()
	record := ledger.Open(&app.Application, l.now)
	if len(record.Entries()) == 0 || !f.Set.Matches(set) {
		return
	}
	parts, _ := tree.PartsOf(&app.Application).Map() // it was decoded from JSON
	locator := tree.NewLocator(parts, record.Sources())
	for _, e := range record.Entries() {
		row := Row{
			Application: app.Key().String(), Manager: e.By, Since: e.Since, Rule: e.Rule, HeldBack: e.HeldBack, Stranded: e.Stranded,
			key: app.Key(), set: set, address: e.Address, pending: app.Annotations[tree.ReleaseAnnotation],
		}
		var present bool
		row.Path, row.Value, present = locator.Find(e.Address)
		if row.Removed = !present; owned {
			row.ApplicationSet = set.String()
		}
		if !e.Until.IsZero() {
			row.Until = &e.Until
		}
		if f.picks(row, l.now) {
			l.Items = append(l.Items, row)
		}
	}
}

// Print writes the list as kubectl would.
func (l *List) Print(p *terminal.Printer) {
	if len(l.Items) == 0 {
		p.Line(terminal.Plain, "No kept edits found.")
		return
	}
	rows := []terminal.Row{{Color: terminal.Bold, Cells: []string{"NAMESPACE", "APPLICATION", "FIELD", "VALUE", "BY", "AGE", "EXPIRES", "RULE", "STATE"}}}
	for _, row := range l.Items {
		expires, color, state := "never", terminal.Plain, row.state()
		if row.Until != nil {
			expires = "in " + duration.ShortHumanDuration(max(0, row.Until.Sub(l.now)))
		}
		if state != "kept" {
			color = terminal.Yellow
		}
		value, _ := terminal.ShowPair(terminal.ValueOf(row.Value, !row.Removed), nil)
		rows = append(rows, terminal.Row{Color: color, Cells: []string{
			row.key.Namespace, row.key.Name, row.field(), value, row.Manager, duration.ShortHumanDuration(max(0, l.now.Sub(row.Since))), expires, row.Rule, state,
		}})
	}
	for i := range rows {
		if !l.withNamespaces {
			rows[i].Cells = rows[i].Cells[1:]
		}
	}
	p.Table(rows)
}

// field is the pointer, with the names of the list elements on the way, as an index alone says little.
func (r Row) field() string {
	var names []string
	for segment := range strings.SplitSeq(r.address, "/") {
		if name, ok := strings.CutPrefix(segment, "["); ok && !strings.HasPrefix(name, "#") {
			names = append(names, jsonpointer.Unescape(name[:max(0, strings.LastIndexByte(name, ']'))]))
		} else if segment == "(order)" {
			names = append(names, "order")
		}
	}
	if names == nil {
		return r.Path
	}
	return r.Path + " (" + strings.Join(names, ", ") + ")"
}

func (r Row) state() string {
	switch {
	case r.Stranded && r.HeldBack:
		return "stranded,held-back"
	case r.Stranded:
		return "stranded"
	case r.HeldBack:
		return "held-back"
	default:
		return "kept"
	}
}
