# Copy to .github/workflows/samplers.yml, and set the repository variable ISOWALK_GIT_URL to your clone's URL.
name: samplers
on: [push, pull_request]
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install pytest "isowalk @ git+$ISOWALK_GIT_URL"
        env:
          ISOWALK_GIT_URL: ${{ vars.ISOWALK_GIT_URL }}
      - run: python -m pytest
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: counterexamples
          path: .isowalk
          include-hidden-files: true
