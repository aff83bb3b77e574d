#!/bin/sh
# Usage: without-admin.sh EXAMPLE OUT
# Builds an example from a copy of the module in which its spec has no admin.
set -eu
example=$1 out=$2 copy=$2.module
mkdir "$copy"
cd "$(dirname "$0")/../../.."
cp -R go.mod go.sum examples generated internal runtime "$copy"
sed '/^admin:/d' "examples/$example/loopgen.yaml" >"$copy/examples/$example/loopgen.yaml"
go tool loopgen generate "$copy/examples/$example"
go build -C "$copy/examples/$example" -buildvcs=false -o "$out" .
