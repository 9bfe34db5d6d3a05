#!/usr/bin/env bash
# package.sh BUILD_DIR: the archive runs, and builds the examples, away from the checkout and the toolchain.
set -euo pipefail
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT
"$(dirname "$0")/../../tools/package" "$1" "$scratch"
cd "$scratch"
mkdir "some where"
tar -xzf sunbook-*.tar.gz -C "some where" --strip-components=1
prefix="$scratch/some where"
examples=$prefix/share/doc/sunbook/examples

if grep -rlF "$SUNBOOK_TOOLS" "$prefix"; then
  echo "^ these name the toolchain" >&2
  exit 1
fi
env -i "$prefix/bin/sunbook" devnet --mode chain --no-bots --no-gateway --dir demo >devnet.log 2>&1 &
until [ -e demo/devnet.json ]; do
  kill -0 $! || { cat devnet.log; exit 1; }
  sleep 0.2
done
diff <(env -i "$prefix/bin/sunbook" send "$examples/orders.csv" --dir demo | sort) \
  <("$1/sunbook" match "$examples/orders.csv" | sort)
kill $! && wait

CXX=$SUNBOOK_TOOLS/bin/g++ cmake -G Ninja -S "$examples" -B examples -D CMAKE_PREFIX_PATH="$prefix"
cmake --build examples
[[ $(examples/backtest) == *"maker: 3 lots at 100"* ]]
[[ $(examples/market_maker 2>&1) == usage:* ]]
[[ $(examples/tape 2>&1) == usage:* ]]
