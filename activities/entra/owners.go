package entra

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/microsoftgraph/msgraph-sdk-go/models"

	"github.com/slipway/slipway/internal/azureclient"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
)

// owners is the owner list of an application or a service principal.
type owners struct {
	objectID string
	records  ownerRecords
	setTags  func(context.Context, []string) error
	page     func(ctx context.Context, link string) (models.DirectoryObjectCollectionResponseable, error)
	add      func(context.Context, models.ReferenceCreateable) error
	remove   func(ctx context.Context, id string) error
}

func (g graph) ownersOfApp(id string) owners {
	list := g.apps().ByApplicationId(id).Owners()
	return owners{
		objectID: id,
		records:  appRecords,
		setTags: func(ctx context.Context, tags []string) error {
			body := models.NewApplication()
			body.SetTags(tags)
			return only(g.apps().ByApplicationId(id).Patch(ctx, body, nil))
		},
		page: func(ctx context.Context, link string) (models.DirectoryObjectCollectionResponseable, error) {
			if link != "" {
				return list.WithUrl(link).Get(ctx, nil)
			}
			return list.Get(ctx, nil)
		},
		add: func(ctx context.Context, ref models.ReferenceCreateable) error {
			return list.Ref().Post(ctx, ref, nil)
		},
		remove: func(ctx context.Context, id string) error {
			return list.ByDirectoryObjectId(id).Ref().Delete(ctx, nil)
		},
	}
}

func (g graph) ownersOfPrincipal(id string) owners {
	list := g.principals().ByServicePrincipalId(id).Owners()
	return owners{
		objectID: id,
		records:  principalRecords,
		setTags: func(ctx context.Context, tags []string) error {
			// A read also shows the tags of the principal's app, which must not become its own.
			tags = slices.DeleteFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, string(appRecords)) })
			body := models.NewServicePrincipal()
			body.SetTags(tags)
			return only(g.principals().ByServicePrincipalId(id).Patch(ctx, body, nil))
		},
		page: func(ctx context.Context, link string) (models.DirectoryObjectCollectionResponseable, error) {
			if link != "" {
				return list.WithUrl(link).Get(ctx, nil)
			}
			return list.Get(ctx, nil)
		},
		add: func(ctx context.Context, ref models.ReferenceCreateable) error {
			return list.Ref().Post(ctx, ref, nil)
		},
		remove: func(ctx context.Context, id string) error {
			return list.ByDirectoryObjectId(id).Ref().Delete(ctx, nil)
		},
	}
}

func (o owners) read(ctx context.Context) ([]string, error) {
	return driver.ReadOnce(ctx, "owners of "+o.objectID, func() ([]string, error) { return o.list(ctx) })
}

func (o owners) list(ctx context.Context) ([]string, error) {
	at := func(link string) (models.DirectoryObjectCollectionResponseable, error) {
		found, err := retryNotFound(func() (models.DirectoryObjectCollectionResponseable, error) {
			return o.page(ctx, link)
		})
		if found == nil && err == nil {
			err = driver.Faultf(driver.Transient, "the object's owners are not visible yet")
		}
		return found, err
	}
	objects, err := all(func() (models.DirectoryObjectCollectionResponseable, error) { return at("") }, at)
	var ids []string
	for _, object := range objects {
		ids = append(ids, strings.ToLower(val(object.GetId())))
	}
	slices.Sort(ids)
	return ids, err
}

// removeIfOwner also succeeds for somebody who is no owner, or has left the tenant.
func (o owners) removeIfOwner(ctx context.Context, id string) error {
	err := o.remove(ctx, id)
	if refusal := azureclient.AsServiceError(err); refusal != nil &&
		(refusal.Says("references do not exist") || azureclient.IsNotFound(err) && refusal.Says(id)) {
		return nil
	}
	return err
}

// ownership is an object's owners, and those of them that Slipway added for the profile.
type ownership struct{ owners, granted []string }

// setOwners adds those that are missing. Only an undo takes any away. A record is written before its owner is added,
// and removed after, so that no failure leaves an owner without one.
func (g graph) setOwners(ctx context.Context, o owners, tags []string, want, have ownership, restoring bool) error {
	if missing := without(want.granted, have.granted); len(missing) > 0 {
		tags = o.records.with(tags, resource.ForProfile, missing...)
		if err := o.setTags(ctx, tags); err != nil {
			return err
		}
	}
	for _, id := range without(want.owners, have.owners) {
		ref := models.NewReferenceCreate()
		ref.SetOdataId(new(g.objectURL(id)))
		if err := o.add(ctx, ref); err != nil {
			return err
		}
	}
	if !restoring {
		return nil
	}
	// The list may lag, so an owner whose last record goes is removed whether or not it is listed.
	extra := without(have.granted, want.granted)
	unlisted := without(extra, slices.Concat(have.owners, o.records.in(tags, resource.ForCaller)))
	for _, id := range without(slices.Concat(have.owners, unlisted), want.owners) {
		if err := o.removeIfOwner(ctx, id); err != nil {
			return err
		}
	}
	if len(extra) > 0 {
		return o.setTags(ctx, o.records.without(tags, resource.ForProfile, extra...))
	}
	return nil
}

func without(list, others []string) []string {
	return slices.DeleteFunc(append([]string{}, list...), func(item string) bool {
		return slices.Contains(others, item)
	})
}

// tagged is an application or a service principal.
type tagged interface {
	models.DirectoryObjectable
	SetTags([]string)
}

// bindOwners names the owners in a create request, the caller among them, and records them.
func (g graph) bindOwners(ctx context.Context, object tagged, records ownerRecords, want ownership) error {
	caller, err := g.Caller(ctx)
	self := strings.ToLower(caller.ObjectID)
	urls := []string{g.objectURL(self)}
	for _, id := range without(want.owners, []string{self}) {
		urls = append(urls, g.objectURL(id))
	}
	object.GetAdditionalData()["owners@odata.bind"] = urls
	object.SetTags(records.with(records.with(nil, resource.ForCaller, self), resource.ForProfile, want.granted...))
	return err
}

func (g graph) objectURL(id string) string {
	return g.Graph + "/v1.0/directoryObjects/" + url.PathEscape(id)
}
