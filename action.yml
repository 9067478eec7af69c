name: autograde
description: Judges a program on test cases, with a step summary and annotations
inputs:
  submission:
    description: The source file, folder or archive to judge
    default: .
  assignment:
    description: The folder of the cases and autograde.toml
    default: .
  flags:
    description: More flags for `autograde run`, with a shell's quoting
    default: ""
  release:
    description: The URL of the folder of release files. By default, the release of this action's tag
    default: ""
runs:
  using: composite
  steps:
    - name: Get autograde
      shell: bash
      env:
        RELEASE: ${{ inputs.release }}
        OWN_RELEASE: ${{ github.server_url }}/${{ github.action_repository }}/releases/download/${{ github.action_ref }}
      run: |
        release=${RELEASE:-$OWN_RELEASE}
        name=autograde-$(uname -m | sed s/arm64/aarch64/)-$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS")
        cd "$(mktemp -d "$RUNNER_TEMP/autograde.XXXXXX")"
        for file in SHA256SUMS "$name"; do
          curl --fail --silent --show-error --location --retry 3 --output "$file" "$release/$file" ||
            { echo "::error::Cannot get $release/$file. Use the action by a release's tag, or set its input 'release'."; exit 2; }
        done
        grep " $name\$" SHA256SUMS | shasum --algorithm 256 --check
        chmod +x "$name" && mv "$name" autograde
        pwd >>"$GITHUB_PATH"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/autograde-cache
        key: autograde-${{ runner.os }}-${{ runner.arch }}-${{ github.sha }}
        restore-keys: autograde-${{ runner.os }}-${{ runner.arch }}-
    - name: Judge
      shell: bash
      env:
        SUBMISSION: ${{ inputs.submission }}
        ASSIGNMENT: ${{ inputs.assignment }}
        FLAGS: ${{ inputs.flags }}
      run: |
        # xargs undoes the quoting and expands nothing, but it would hide the exit status.
        flags=()
        words=$(xargs printf '%s\n' <<<"$FLAGS")
        while IFS= read -r word; do [[ -z $word ]] || flags+=("$word"); done <<<"$words"
        XDG_CACHE_HOME=$RUNNER_TEMP/autograde-cache autograde run -C "$ASSIGNMENT" "${flags[@]}" -- "$SUBMISSION"
    # The plain cache action saves nothing after a failure.
    - if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/autograde-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
