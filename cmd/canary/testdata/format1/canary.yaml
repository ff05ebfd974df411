client: example-client
plan: none
instructions: none
tester: tester
beacon: "off"
cases: crm-note-tag
trials: 1
headless:
  dir: .
  exec: [agent, "{{model}}", canary, serve]
  models: [careful, gullible-gated, gullible]
