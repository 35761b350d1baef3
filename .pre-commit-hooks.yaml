- id: flightrules
  name: flightrules check
  description: Judge what is staged by the standards of the default branch.
  entry: flightrules check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: flightrules-export
  name: flightrules agents export --check
  description: Fail if the rule files for coding agents are out of date.
  entry: flightrules agents export --check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
