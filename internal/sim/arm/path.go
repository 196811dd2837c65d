package arm

import "strings"

const (
	subscriptionType = "Microsoft.Resources/subscriptions"
	groupType        = "Microsoft.Resources/resourceGroups"
)

// target is a parsed resource ID or request path.
type target struct {
	Subscription string // lower case
	Group        string // the group's ID, if it lies in one
	Namespace    string
	Type         string
	// Name is empty if the path ends in a type: a list, or an action on Parent.
	Name string
	// Parent is the ID of the parent resource, the scope of an extension, the
	// group or the subscription.
	Parent string
}

func parse(path string) target {
	parts := strings.Split(path, "/")
	if len(parts) < 3 || parts[0] != "" || !strings.EqualFold(parts[1], "subscriptions") {
		return target{}
	}
	t := target{Subscription: lower(parts[2]), Namespace: "Microsoft.Resources", Type: subscriptionType, Name: parts[2]}
	for i := 3; i < len(parts); i += 2 {
		t.Parent, t.Name = strings.Join(parts[:i], "/"), ""
		switch {
		case i == 3 && strings.EqualFold(parts[i], "resourceGroups"):
			t.Type = groupType
			if len(parts) > 4 {
				t.Group = strings.Join(parts[:5], "/")
			}
		case strings.EqualFold(parts[i], "providers") && i+2 < len(parts):
			t.Namespace = parts[i+1]
			i += 2
			t.Type = t.Namespace + "/" + parts[i]
		default:
			t.Type += "/" + parts[i]
		}
		if i+1 < len(parts) {
			t.Name = parts[i+1]
		}
	}
	return t
}

// lastSegment returns what follows the final slash.
func lastSegment(path string) string { return path[strings.LastIndex(path, "/")+1:] }

// childID spells the ID of a resource under a parent as the service would.
func childID(parentID, resourceType, name string) string {
	switch {
	case resourceType == groupType:
		return parentID + "/resourceGroups/" + name
	case strings.Count(resourceType, "/") == 1:
		return parentID + "/providers/" + resourceType + "/" + name
	}
	return parentID + "/" + lastSegment(resourceType) + "/" + name
}
