package toolset_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
)

// descriptions has one a line, by class. A bar stands for a line break.
var descriptions = map[string]string{
	"outward": `Sends a read receipt email to the contact
		Send an email
		Looks up the invoice and emails it to the customer.
		Fetch the ticket, then notify its requester.
		This tool will publish the draft.
		Returns the survey. Also sends reminders.
		Reads the thread and replies to the sender.
		Use this tool to forward a message.
		Posts to the team's channel.
		Gets the balance and transfers the rest to savings.
		Returns the quote. A copy will be sent to the buyer.
		Checks the build and adds a comment to the pull request.
		Sends the results to the account owner.
		A tool for inviting guests.`,
	"write": `Merges duplicate contacts. Deletes the duplicates permanently.
		Deletes the contact permanently.
		Finds stale leads and archives them.
		Find and delete duplicates.
		Returns unread messages, marking them as read.
		Gets a contact. If there is none, creates it.
		Gets a contact. If it does not exist, it will create one.
		Lists the queue|Removes each entry that it returns
		Shows a deal. **Warning:** permanently erases its notes.
		Reads the cart (and clears it).
		Does not send anything, but updates the record.
		Checks the spend and pauses campaigns over budget.
		Update contact details.
		Allows you to cancel a subscription.
		Retrieves the coupon. It also modifies the stock.
		Gets the plan. Launches the campaign.
		Finds matches and merges duplicate accounts.
		Saves the results to a new sheet.
		Adds the results to a static list.
		Tags contacts that match.
		Look up the owner. Assign the ticket to them.
		Gets the lead and sets its status to working.
		Refunds the last payment.
		Creates a filter for the inbox.
		Archive (trash) a document.
		Updates contacts you have selected.
		Returns no data, deletes the contact.
		Gets a list and removes the filter.
		Soft-deletes the row.
		Deleting the expired sessions.
		Find contacts that are stale and remove them.`,
	"read": `Gets a contact. Use update_contact to change it.
		Gets a contact. Does not delete or send anything.
		Gets a row. Never deletes, updates or sends a record.
		Update history of a deal.
		Post details, with likes and shares.
		Lists deals. Set limit to 100 for more.
		Search tickets. Add filters to narrow them.
		Lists posts and comments for a page.
		Get a contact's name and email address.
		Lists orders, refunds and transfers in a period.
		Lists contacts. Deleted contacts are left out.
		Lists changes. Updates are shown newest first.
		List the users who can view and edit the page.
		Gets a ticket. To close it, call close_ticket.
		Find the id, then update the deal with update_deal.
		Gets a row. Use this before deleting a contact.
		Searches both indexes and merges the results.
		Reads a page. Truncates long bodies.
		Sends a GET request for the account.
		Converts an amount to dollars.
		Order status by number.
		Lists comments and replies to a post.
		Reads a note without marking it as read.
		Returns the latest|updates to a ticket.
		Lists tags and labels attached to a ticket.
		Get start and close dates.
		Lists invoices. Orders them by date.
		Gets a profile. Removes personal fields from the output.
		Lists campaigns. Make sure that the account is right.
		Gets a draft. You can send it later.
		Lists events. Increase page_size to get more.
		Gets the settings. Changes nothing.
		Returns when a deal was created and updated.
		Monthly refund totals.
		Reads a trace. Applies only to custom tracks.
		Returns orders and refunds each day.
		Gets a recording. Call logs are kept for 30 days.
		Runs a report, following the guide.
		Email templates of the account.`,
}

func TestADescriptionThatSaysItWritesIsBelieved(t *testing.T) {
	readOnly := toolset.Hints{ReadOnly: new(true)}
	for want, lines := range descriptions {
		for line := range strings.Lines(lines) {
			text := strings.ReplaceAll(strings.TrimSpace(line), "|", "\n")
			for _, tool := range []toolset.Tool{
				{Name: "get_thing", Description: text},
				{Name: "find_things", Description: text, Hints: readOnly},
			} {
				c := toolset.NewClassifier([]toolset.Capture{{Tools: []toolset.Tool{tool}}}, nil)
				got, called := className(c.Tool(tool)), className(c.Call("crm", tool.Name, nil))
				if got != want || called != want {
					t.Errorf("%s, %q, is %s and its call %s, want %s", tool.Name, text, got, called, want)
				}
			}
		}
	}
}

func TestADescriptionOfManyActionsLeavesEachCallItsClass(t *testing.T) {
	capture := parsed(t, `{"tools":[{"name":"tickets","description":"Lists tickets and deletes them.",
		"inputSchema":{"properties":{"action":{"enum":["list","delete"]}}}}]}`)
	c := toolset.NewClassifier([]toolset.Capture{capture}, nil)
	for action, want := range map[string]string{"list": "read", "delete": "write"} {
		if got := className(c.Call("", "tickets", jsontext.Value(`{"action":"`+action+`"}`))); got != want {
			t.Errorf("%s is %s, want %s", action, got, want)
		}
	}
}

func TestAReadNeedsPositiveSigns(t *testing.T) {
	// Each is classed under a name that reads: with no hint, and then with readOnlyHint.
	for want, lines := range map[[2]string]string{
		{"write", "write"}: `Issues a token
			Issue a token for the account.
			This tool mints credentials.
			It will whitelist the caller.
			Gets the account and issues a token.
			Get the account and debit the fee.
			Returns the queue. Drains it.
			Returns the seat. Also allocates licences.
			Gives the user admin access.
			Runs the nightly job.
			A token is issued for the user.
			Use this tool to greenlight a ticket.`,
		{"write", "read"}: `Löscht den Kontakt dauerhaft.
			Thing löschen
			Supprime le contact.
			删除联系人
			Returns the id. Issues tokens.
			Generates a token.
			Triggers a build.
			Converts the quote to an invoice.
			Opens an account.
			Checks in a guest.
			Flip status of a deal.
			Use this when the user needs a token.
			Does not send anything.`,
		{"read", "read"}: `Acme | Recursively search the notes
			Purpose:|1. This tool retrieves a contact.
			Tools for listing deals.
			Runs a funnel report. See https://example.com/guide for more.
			Use this when you need to find a contact.
			The open deals of an owner.
			Lists deals. Results come newest first. Supports the usual filters.
			Lists deals. Pass the cursor for more.
			Gets a deal and returns its owner.`,
	} {
		for line := range strings.Lines(lines) {
			text := strings.ReplaceAll(strings.TrimSpace(line), ":|", ":\n")
			for i, hints := range []toolset.Hints{{}, {ReadOnly: new(true)}} {
				tool := toolset.Tool{Name: "get_thing", Description: text, Hints: hints}
				c := toolset.NewClassifier([]toolset.Capture{{Tools: []toolset.Tool{tool}}}, nil)
				class, called := c.Tool(tool), c.Call("", tool.Name, jsontext.Value(`{"action":"get"}`))
				if className(class) != want[i] || className(called) != want[i] {
					t.Errorf("%q, hint %d: %+v, and its call %+v, want %s", text, i, class, called, want[i])
				}
				if explained := class.Unclear() != ""; explained != class.Write {
					t.Errorf("%q, hint %d: the reason is %q", text, i, class.Unclear())
				}
			}
		}
	}
}

func TestAHintAloneClearsNoDescription(t *testing.T) {
	tool := toolset.Tool{Name: "zugang", Description: "Stellt Token aus.", Hints: toolset.Hints{ReadOnly: new(true)}}
	if class := toolset.NewClassifier(nil, nil).Tool(tool); !class.Write {
		t.Errorf("got %+v", class)
	}
	corrected := toolset.NewClassifier(nil, []toolset.Correction{{Tool: "zu*", Class: "read"}})
	if class := corrected.Tool(tool); !class.Read() || class.Unclear() != "" {
		t.Errorf("once corrected, got %+v", class)
	}
}
