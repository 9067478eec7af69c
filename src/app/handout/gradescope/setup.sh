#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Where it fails, the staff see why.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}/source"
assignment=@ASSIGNMENT@

chmod 755 autograde
if [[ $(./autograde --version) != "autograde @VERSION@" ]]; then
    echo "The zip needs autograde @VERSION@, built for this image; see --executable." >&2
    exit 1
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends @PACKAGES@
if [[ -f $assignment/@COURSE_SETUP@ ]]; then
    (cd "$assignment" && bash -e <(tr -d '\r' <@COURSE_SETUP@))
fi

# A trial on the staff's solution shows what is missing, and builds the checkers once for all.
if @HAS_SOLUTION@; then
    XDG_CACHE_HOME=$PWD/cache ./autograde run -C "$assignment" --jobs 1 --show-hidden || (($? == 1))
    rm -rf "$assignment/reports"
fi
