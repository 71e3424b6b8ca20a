#!/bin/sh
# The container's `weiche`. Loopback cannot be reached from outside a container, so `init` listens everywhere.
set -eu

if [ "$*" = serve ] && [ ! -e weiche.yaml ] && [ ! -e config/weiche.yaml ]; then
  # --force keeps the variables of a .env that is there already.
  "$0" init --force
fi

if [ "${1:-}" = init ]; then
  shift
  set -- init --listen 0.0.0.0:8080 --admin-listen 0.0.0.0:8081 \
    ${WEICHE_PUBLIC_URL:+--public-url "$WEICHE_PUBLIC_URL"} "$@"
fi

exec node "$(dirname "$(readlink -f "$0")")/../dist/cli/main.js" "$@"
