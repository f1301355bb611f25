# Guards GPU memory in pull requests, and publishes its history from the default branch.
# Copy it to .github/workflows/, and change what is marked CHANGE. allocsim's docs/guide/ci.md has the rest.
name: GPU memory

on:
  pull_request:
  push:
    branches: [main] # CHANGE: your default branch

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04 # CHANGE: a runner with a GPU, if recording needs one
    steps:
      - uses: actions/checkout@v4

      # CHANGE: set this repository variable to the OWNER/NAME of your copy of allocsim, and pin its ref.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ALLOCSIM_REPOSITORY || 'set-the-variable/ALLOCSIM_REPOSITORY' }}
          path: .allocsim
      - name: Build allocsim
        run: |
          .allocsim/scripts/allocsim --version
          echo "$PWD/.allocsim/build/release" >> "$GITHUB_PATH"

      - name: Record
        run: |
          rm -rf memory/recordings
          mkdir memory/recordings
          python3 memory/record.py memory/recordings # CHANGE: whatever writes your snapshots or traces there

      - name: Sweep
        id: sweep
        run: |
          allocsim sweep memory/suite.json -o results.json \
            --label "$(git log -1 --format=%h)" --date "$(git log -1 --format=%cI)"

      # To accept new values, download this file and run: allocsim check results.json --baseline FILE --update
      - uses: actions/upload-artifact@v4
        with:
          name: memory-results
          path: results.json

      - name: Check
        run: |
          allocsim check results.json --baseline memory/baseline.json --junit memory.xml --markdown - |
            tee -a "$GITHUB_STEP_SUMMARY"

      - name: Keep the recordings that passed
        if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: memory/recordings
          key: memory-recordings-${{ github.sha }}

      - name: Set the new recordings aside
        id: aside
        if: failure() && steps.sweep.outcome == 'success'
        run: mv memory/recordings "$RUNNER_TEMP/recordings"
      - name: Fetch the last recordings that passed
        if: failure() && steps.aside.outcome == 'success'
        uses: actions/cache/restore@v4
        with:
          path: memory/recordings
          key: memory-recordings-${{ github.event.pull_request.base.sha || github.event.before }}
          restore-keys: memory-recordings-
      - name: Say which lines grew
        if: failure() && steps.aside.outcome == 'success'
        run: |
          allocsim check results.json --baseline memory/baseline.json --json > verdict.json || true
          cd memory
          # Of each trace, the first row that is worse.
          jq -r '.results | map(select(.status == "worse")) | unique_by(.trace)[] | .trace, .strategy' ../verdict.json |
            while read -r trace && read -r strategy; do
              if [[ -f $trace ]]; then
                echo
                allocsim diff "$trace" "$RUNNER_TEMP/$trace" -s "$strategy" --markdown - || true
              fi
            done >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.sweep.outcome == 'success' }}
        with:
          name: memory-junit
          path: memory.xml
    outputs:
      swept: ${{ steps.sweep.outcome == 'success' }}

  # It runs after a failed check too, so that the dashboard shows the regression.
  publish:
    needs: check
    if: ${{ !cancelled() && github.event_name == 'push' && needs.check.outputs.swept == 'true' }}
    runs-on: ubuntu-24.04
    concurrency: memory-history
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ALLOCSIM_REPOSITORY }}
          path: .allocsim
      - uses: actions/download-artifact@v4
        with:
          name: memory-results

      - name: Add the results to the branch memory-history
        run: |
          if git fetch --depth 1 origin memory-history; then
            git worktree add --detach history FETCH_HEAD
          else
            git worktree add --detach history
            git -C history switch --orphan memory-history
          fi
          cp results.json "history/$GITHUB_SHA.json"
          cd history
          git add .
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --allow-empty -m "Add the results of $GITHUB_SHA"
          git push origin HEAD:refs/heads/memory-history

      - name: Draw the dashboard
        run: |
          mkdir -p "$RUNNER_TEMP/site"
          .allocsim/scripts/allocsim dashboard history -o "$RUNNER_TEMP/site/index.html"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
