# Copy to .github/workflows/samplers.yml, and write your clone's URL and a commit of it below. They stand in the
# file because a pull request from a fork gets neither the repository's variables nor its secrets.
name: samplers
on: [push, pull_request]
env:
  ISOWALK_SOURCE: git+https://example.com/you/isowalk.git@COMMIT
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install pytest "isowalk @ $ISOWALK_SOURCE"
      - run: python -m pytest
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: counterexamples
          path: .isowalk
          include-hidden-files: true
