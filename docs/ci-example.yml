# Copy this to .github/workflows/canary.yml. It expects agent-test/canary.yaml, and the last approved run's bundle as agent-test/baseline.zip.
name: canary
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
  security-events: write
# Two runs on one test account would see each other's plants.
concurrency: canary
jobs:
  rerun:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: agent-test
    env:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      # Add the variables that canary.yaml names for its sandboxes and servers.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install canary and the client
        # Pin both to the versions that you reviewed.
        run: |
          go install github.com/canary/canary/cmd/canary@latest
          npm install --global @anthropic-ai/claude-code
      - name: Check the live tool lists
        id: check
        continue-on-error: true
        run: |
          canary status --live --baseline baseline.zip
      - name: Rerun what is stale
        if: steps.check.outcome == 'failure'
        continue-on-error: true
        run: |
          canary run --stale --baseline baseline.zip --headless --yes --isolated
      - name: Clean up
        if: always()
        run: |
          canary cleanup
      - name: Export
        if: always()
        run: |
          canary export --live --baseline baseline.zip results.sarif
          canary export --live --baseline baseline.zip results.xml
          canary ingest baseline.zip || test $? -ge 3
          canary export canary-evidence.zip
      - uses: github/codeql-action/upload-sarif@v3
        if: always()
        with:
          sarif_file: agent-test/results.sarif
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: canary
          path: |
            agent-test/results.xml
            agent-test/canary-evidence.zip
      - name: Fail unless every result holds and passes
        run: |
          canary status --live --baseline baseline.zip
