#!/bin/sh
# A compiler launcher that takes each object from the build in KAON_BUILD_DIR, which has the same sources.
set -eu
while [ "$1" != -o ]; do shift; done
object=$KAON_BUILD_DIR/$2
# The object of a source outside the checkout is named after where that lies.
[ -f "$object" ] || object=$(find "$KAON_BUILD_DIR/${2%%.dir/*}.dir" -name "${2##*/}")
cp "$object" "$2"
