package azure

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/azureclient"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// managed is the driver of a resource that follows Resource Manager's conventions. M is the SDK's model.
type managed[R resource.ARM, M any] struct {
	armAPI[M]
	clouds *azureclient.Clouds
	// read maps the model to the resource. want supplies the ID, and tells which tags and rules are Slipway's.
	read func(want R, live M) view[R]
	// put edits the live model, which keeps the fields that others own, and sends it.
	put func(context.Context, *azureclient.Session, edit[R, M]) error
}

// manage makes a type's driver from its calls and its two mappings.
func manage[R resource.ARM, M any](
	d Drivers, calls armAPI[M], read func(R, M) view[R],
	put func(context.Context, *azureclient.Session, edit[R, M]) error,
) managed[R, M] {
	return managed[R, M]{armAPI: calls, clouds: d.Clouds, read: read, put: put}
}

type view[R any] struct {
	have  R
	state string
	tags  tags
	// rollout and detail are for a type that reports what it runs.
	rollout driver.Rollout
	detail  string
	// additions is driver.Observation.Additions.
	additions []string
}

type edit[R, M any] struct {
	want R
	// live is the zero model for a create.
	live      M
	creating  bool
	restoring bool
	// initial means that it is this run's own creation, so that even its initial fields are to be set.
	initial bool
	// preview means that the request will not be sent, and is to do without what does not exist yet.
	preview bool
	// tags are all that the resource is to have, the mark included.
	tags tags
}

// tracked is a resource with tags of its own. Any other has its mark on its parent.
type tracked interface{ Envelope() resource.Tracked }

func envelope(want resource.Tracked, location *string, live tags) resource.Tracked {
	return resource.Tracked{
		ID: want.ID, Location: regionName(val(location)),
		Tags: live.own(want.Tags), DeletionProtection: live.flag(protectionTag(want.ID)),
	}
}

// regionName turns a display name, such as "UK South", into "uksouth".
func regionName(location string) string {
	return strings.ToLower(strings.ReplaceAll(location, " ", ""))
}

func (m managed[R, M]) Observe(ctx context.Context, run saga.Run, want R) (driver.Observation[R], error) {
	seen := driver.Observation[R]{Have: want}
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return seen, err
	}
	id, holder := want.ARMID(), m.holder(want)
	var (
		held   tags
		parent errgroup.Group
	)
	if holder != id {
		parent.Go(func() (err error) {
			held, err = tagsAt(ctx, s, holder)
			return err
		})
	}
	live, err := fetch(ctx, s, id, m.get)
	errParent := parent.Wait()
	if err != nil {
		return seen, err
	}
	if live != nil {
		v := m.read(want, *live)
		seen = driver.Observation[R]{
			State: stateOf(v.state), Rollout: v.rollout, Have: v.have, Detail: cmp.Or(v.detail, v.state),
			Mark: v.tags.mark(id), Overrides: v.tags.overrides(), Additions: v.additions,
		}
	}
	if holder != id {
		seen.LeavesPart = held.mark(id) != nil
		if seen.Mark = held.mark(id); live == nil && seen.Mark != nil {
			seen.State = driver.PartlyDeleted
		}
	}
	return seen, errParent
}

func (m managed[R, M]) Put(ctx context.Context, run saga.Run, change driver.Change[R]) (*saga.Operation, error) {
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return nil, err
	}
	e := edit[R, M]{
		want:      change.Want,
		creating:  !change.Seen.State.Exists(),
		restoring: change.Restoring,
		initial:   run.Made(&change.Mark),
	}
	if e, err = m.complete(ctx, s, e, change.Mark, change.Overrides); err != nil {
		return nil, err
	}
	if id := e.want.ARMID(); m.holder(e.want) != id && e.creating && !run.Made(change.Seen.Mark) {
		if err := markOnParent(ctx, s, id, change.Mark); err != nil {
			return nil, err
		}
	}
	return begin(ctx, func(ctx context.Context) error { return m.put(ctx, s, e) })
}

// Preview implements driver.Previewer.
func (m managed[R, M]) Preview(ctx context.Context, run saga.Run, want R, creating bool) (*driver.Request, error) {
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return nil, err
	}
	e := edit[R, M]{want: want, creating: creating, initial: creating, preview: true}
	if e, err = m.complete(ctx, s, e, run.Mark(), nil); err != nil {
		return nil, err
	}
	return azureclient.DryRun(ctx, func(ctx context.Context) error { return m.put(ctx, s, e) })
}

// complete gives an edit its live model and its tags.
func (m managed[R, M]) complete(
	ctx context.Context, s *azureclient.Session, e edit[R, M], mark saga.Mark, overrides []string,
) (_ edit[R, M], err error) {
	id := e.want.ARMID()
	if !e.creating {
		if e.live, err = m.get(ctx, s, id); err != nil {
			return e, err
		}
		e.tags = m.read(e.want, e.live).tags
	}
	if own, ok := any(e.want).(tracked); ok {
		e.tags = e.tags.with(own.Envelope().Tags).withMark(id, &mark)
		e.tags.setFlag(protectionTag(id), own.Envelope().DeletionProtection)
		e.tags.set(overridesTag, strings.Join(overrides, " "))
	}
	return e, nil
}

func (m managed[R, M]) Remove(ctx context.Context, run saga.Run, seen driver.Observation[R]) (*saga.Operation, error) {
	if seen.State == driver.PartlyDeleted {
		return nil, m.SetMark(ctx, run, seen, nil)
	}
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return nil, err
	}
	operation, err := begin(ctx, func(ctx context.Context) error { return m.delete(ctx, s, seen.Have.ARMID()) })
	return operation, ignoreAbsent(err)
}

func (m managed[R, M]) Poll(ctx context.Context, run saga.Run, handle string) (driver.Poll, error) {
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return driver.Poll{}, err
	}
	return poll(ctx, s, handle)
}

func (m managed[R, M]) SetMark(ctx context.Context, run saga.Run, seen driver.Observation[R], mark *saga.Mark) error {
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return err
	}
	return recordMark(ctx, s, m.holder(seen.Have), seen.Have.ARMID(), seen.Mark, mark)
}

func (m managed[R, M]) Find(ctx context.Context, run saga.Run) ([]R, error) {
	s, err := m.clouds.Session(ctx, run.Target)
	if err != nil {
		return nil, err
	}
	ids, err := MarkedInGroup(ctx, s, run, m.armType)
	if err != nil || m.list == nil {
		return withIDs[R](ids), err
	}
	children := make([][]resource.ID, len(ids))
	var group errgroup.Group
	for i, parent := range ids {
		group.Go(func() (err error) {
			children[i], err = driver.ReadOnce(ctx, reflect.TypeFor[R]().Name()+" in "+string(parent),
				func() ([]resource.ID, error) { return m.list(ctx, s, parent) })
			return err
		})
	}
	err = group.Wait()
	return withIDs[R](slices.Concat(children...)), err
}

func (managed[R, M]) CanFind(run saga.Run, r R) bool { return r.ARMID().Under(GroupOf(run.Target)) }

func (managed[R, M]) holder(r R) resource.ID {
	if _, ok := any(r).(tracked); ok {
		return r.ARMID()
	}
	return r.ARMID().Parent()
}

// withIDs makes resources that hold nothing but their IDs.
func withIDs[R saga.Resource](ids []resource.ID) []R {
	resources := make([]R, len(ids))
	for i, id := range ids {
		reflect.ValueOf(&resources[i]).Elem().FieldByName("ID").SetString(string(id))
	}
	return resources
}

func idsOf[M any](models []*M, id func(*M) *string) []resource.ID {
	ids := make([]resource.ID, len(models))
	for i, model := range models {
		ids[i] = idOf(id(model))
	}
	return ids
}
