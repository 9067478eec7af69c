# Copy to .github/workflows/autograde.yml. Set the repository variable AUTOGRADE_GIT to the
# address of autograde's repository. The step summary and the annotations need no settings.
name: autograde
on: [push, pull_request]
permissions:
  contents: read

jobs:
  judge:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/autograde
          key: autograde-0.1.0-${{ runner.arch }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$AUTOGRADE_GIT"
        env:
          AUTOGRADE_GIT: ${{ vars.AUTOGRADE_GIT }}
      - run: autograde run .
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports/
