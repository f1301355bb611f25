# Guards GPU memory in pull requests, and publishes its history from the default branch.
# Copy it to .github/workflows/, and change what is marked CHANGE. allocsim's docs/guide/ci.md has the rest.
name: GPU memory

on:
  pull_request:
  push:
    branches: [main] # CHANGE: your default branch

permissions:
  contents: read

# These are written here because a pull request from a fork gets neither the repository's variables nor its secrets.
env:
  ALLOCSIM_REPOSITORY: OWNER/allocsim # CHANGE: a public copy of allocsim
  ALLOCSIM_REF: main # CHANGE: a tag or a commit of it

defaults:
  run:
    shell: bash

jobs:
  # This job needs no GPU, and stands alone: keep only it if you have no recordings.
  predict:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.ALLOCSIM_REPOSITORY }}
          ref: ${{ env.ALLOCSIM_REF }}
          path: .allocsim
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install allocsim and PyTorch
        run: |
          .allocsim/scripts/install-libraries
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install ./.allocsim pytest # CHANGE: add your own packages

      - name: Does the training fit?
        run: | # CHANGE: your GPU and your script
          { echo '```text'; allocsim dry-run --gpu 24GB -- train.py; } | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Tests with a limit on memory
        run: pytest -m gpu_memory # CHANGE: remove this step if you have none

  check:
    runs-on: ubuntu-24.04 # CHANGE: a runner with a GPU, if recording needs one
    steps:
      - uses: actions/checkout@v4

      - uses: actions/checkout@v4
        with:
          repository: ${{ env.ALLOCSIM_REPOSITORY }}
          ref: ${{ env.ALLOCSIM_REF }}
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

  # It runs after a failed check too, so that the dashboard shows the regression. It is in no concurrency group, where
  # GitHub cancels a waiting job when the next one arrives. If another job pushes first, it tries again.
  store:
    needs: check
    if: ${{ !cancelled() && github.event_name == 'push' && needs.check.outputs.swept == 'true' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: memory-results
          path: ${{ runner.temp }}

      - name: Add the results to the branch memory-history
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          for attempt in {1..30}; do
            if git fetch --depth 1 origin memory-history; then
              git switch --detach FETCH_HEAD
            else
              git switch --orphan "first-$attempt"
            fi
            cp "$RUNNER_TEMP/results.json" "$GITHUB_SHA.json"
            git add "$GITHUB_SHA.json"
            git commit --allow-empty -m "Add the results of $GITHUB_SHA"
            git push origin HEAD:refs/heads/memory-history && exit
            sleep $((RANDOM % attempt))
          done
          exit 1

  # A waiting job may be cancelled here without loss, since the next one draws all that has been stored.
  publish:
    needs: store
    if: ${{ !cancelled() && needs.store.result == 'success' }}
    runs-on: ubuntu-24.04
    concurrency: memory-dashboard
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.ALLOCSIM_REPOSITORY }}
          ref: ${{ env.ALLOCSIM_REF }}
          path: .allocsim
      - uses: actions/checkout@v4
        with:
          ref: memory-history
          path: history

      - name: Draw the dashboard
        run: |
          mkdir -p "$RUNNER_TEMP/site"
          .allocsim/scripts/allocsim dashboard history -o "$RUNNER_TEMP/site/index.html"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
