# Weiche behind Caddy, which gets and renews the certificate. Name the domain in .env, beside this file:
#   WEICHE_DOMAIN=weiche.example.org
name: weiche

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates

services:
  weiche:
    <<: *service
    build: ..
    environment:
      WEICHE_PUBLIC_URL: https://${WEICHE_DOMAIN:?name the public domain in config/.env}
    ports:
      - 127.0.0.1:8081:8081 # the dashboard, for this machine alone
    volumes:
      - weiche:/var/lib/weiche
    tmpfs: [/tmp]
    stop_grace_period: 45s # requests get 9 s to end, deliveries 20 s, and Redis stops last

  caddy:
    <<: *service
    image: caddy:2
    cap_add: [NET_BIND_SERVICE]
    environment:
      WEICHE_DOMAIN: ${WEICHE_DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    tmpfs: [/config]

volumes:
  weiche:
  caddy:
