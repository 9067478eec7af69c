# Copy to .github/workflows/autograde.yml. Set the repository variable AUTOGRADE_WHEEL to the URL or
# path of autograde's wheel for x86-64 Linux. The step summary and the annotations need no settings.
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
      - run: pipx install "$AUTOGRADE_WHEEL"
        env:
          AUTOGRADE_WHEEL: ${{ vars.AUTOGRADE_WHEEL }}
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/autograde
          key: autograde-${{ runner.arch }}-${{ github.sha }}
          restore-keys: autograde-${{ runner.arch }}-
      - run: autograde run .
      # The plain cache action saves nothing after a failure.
      - if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/autograde
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports/
