name: flightrules
description: Judge a change by the engineering standards of its base branch. Check out with fetch-depth 0 first.

inputs:
  against:
    description: The base. By default, the one that the event names.
    default: ""
  pack:
    description: The pack's folder, if it is not found by itself.
    default: ""
  sarif:
    description: Also write SARIF to this file.
    default: ""
  record:
    description: Append the outcome to this file, for `flightrules standards metrics`.
    default: ""
  working-directory:
    description: Where the repository is checked out.
    default: .

runs:
  using: composite
  steps:
    # The job's own Python, which its gates may need, is left as it is.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    # -I keeps a file of the pull request from standing in for venv or pip.
    - name: Install flightrules
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/flightrules"
        "$RUNNER_TEMP/flightrules/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGAINST: ${{ inputs.against }}
        PACK: ${{ inputs.pack }}
        SARIF: ${{ inputs.sarif }}
        RECORD: ${{ inputs.record }}
      run: |
        "$RUNNER_TEMP/flightrules/bin/flightrules" check --format github \
          ${AGAINST:+"--against=$AGAINST"} ${PACK:+"--pack=$PACK"} \
          ${SARIF:+"--report=sarif=$SARIF"} ${RECORD:+"--record=$RECORD"}
