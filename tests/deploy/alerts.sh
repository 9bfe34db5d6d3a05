#!/usr/bin/env bash
set -euo pipefail
command -v promtool >/dev/null || exit 77
cd "$(dirname "$0")/../../deploy/monitoring"
promtool check config prometheus.yml
promtool test rules alerts_test.yml
