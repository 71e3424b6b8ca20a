FROM node:26-bookworm-slim AS build
WORKDIR /opt/weiche
COPY package.json npm-shrinkwrap.json ./
# Without scripts, since `prepare` builds and the source is not here yet.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:26-bookworm-slim
# tini passes signals on and reaps orphans. nano edits the configuration, which is in the volume.
RUN apt-get update \
    && apt-get install -y --no-install-recommends nano redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 1000 -g 1000 -m 0700 /var/lib/weiche \
    && ln -s /opt/weiche/scripts/in-container.sh /usr/local/bin/weiche
COPY --from=build /opt/weiche/node_modules /opt/weiche/node_modules
COPY --from=build /opt/weiche/dist /opt/weiche/dist
COPY package.json LICENSE /opt/weiche/
COPY config/*.schema.json /opt/weiche/config/
COPY scripts/in-container.sh /opt/weiche/scripts/
# A clone made under a strict umask would leave these unreadable.
RUN chmod -R a+rX /opt/weiche/package.json /opt/weiche/LICENSE /opt/weiche/config /opt/weiche/scripts /opt/weiche/dist

ENV NODE_ENV=production
USER 1000:1000
WORKDIR /var/lib/weiche
VOLUME /var/lib/weiche
EXPOSE 8080 8081
# Not 127.0.0.1: a `listen` on that address alone would pass, although nothing outside the container reaches it.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["node", "-e", "fetch('http://127.0.0.2:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "weiche"]
CMD ["serve"]
