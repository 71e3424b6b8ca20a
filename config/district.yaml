# yaml-language-server: $schema=./weiche.schema.json
# A district of three towns and two operators. Copy it into an empty folder as weiche.yaml, put the variables
# into a .env beside it, and run `weiche doctor`. To try it without RufBusle, see docs/setup.md.

listen: 127.0.0.1:8080
publicUrl: https://weiche.kreis.example
dataDir: ./data

sources: # each town is a RufBusle account of its own, and posts to /hooks/<name>
  altdorf:
    type: rufbusle
    secret: ${ALTDORF_SECRET}
    api: { url: "${ALTDORF_API_URL}", key: "${ALTDORF_API_KEY}" }
  neustadt:
    type: rufbusle
    secret: ${NEUSTADT_SECRET}
    api: { url: "${NEUSTADT_API_URL}", key: "${NEUSTADT_API_KEY}" }
  bergheim:
    type: rufbusle
    secret: ${BERGHEIM_SECRET}
    api: { url: "${BERGHEIM_API_URL}", key: "${BERGHEIM_API_KEY}" }

x-mail: &mail
  type: email
  smtp: ${SMTP_URL} # such as smtp://user:password@mail.example:587
  from: weiche@kreis.example

sinks:
  taxi-mail: { <<: *mail, to: dispo@taxi.example }
  taxi-board: # at /boards/taxi-board/<token>; make each token with `openssl rand -hex 24`
    type: board
    title: Taxifahrten
    token: ${TAXI_BOARD_TOKEN}
    readToken: ${TAXI_CALENDAR_TOKEN}
  bus-queue: { type: sqs, queueUrl: "${BUS_QUEUE_URL}" } # AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY may be in .env
  bus-mail: { <<: *mail, to: leitstelle@kreisbus.example }
  duty-mail: { <<: *mail, to: bereitschaft@kreis.example }
  duty-push: { type: http, url: "${PUSH_URL}", format: ntfy } # such as https://ntfy.example/<a topic that nobody guesses>
  archive: { type: file, path: ./data/events.jsonl }
  altdorf-feed: { type: gtfs, source: altdorf }
  neustadt-feed: { type: gtfs, source: neustadt }
  bergheim-feed: { type: gtfs, source: bergheim }

operators: # an open booking has one: the first that matches
  - name: taxi
    from: [altdorf, neustadt]
    when: data.transportMode == "TAXI" || ride.line in ["R7", "R8"]
    to: [taxi-mail, taxi-board]
    confirmWithin: 30m
    rideList: { at: "18:00", to: taxi-mail }
  - name: kreisbus
    to: bus-queue
    rideList: { at: "18:00", to: bus-mail }

routes: # every matching route applies; none takes a booking from its operator
  - name: everything
    to: archive
  - name: wheelchair
    events: booking.*
    when: data.wheelchairUsers > 0
    to: duty-mail
  - name: short-notice
    events: [booking.created, booking.changed, booking.canceled]
    when: "has(ride.minutesUntil) ? ride.minutesUntil < 120 : ride.daysUntil <= 0"
    to: [duty-mail, duty-push]
  - name: weekend-duty
    events: booking.*
    during:
      - { weekdays: fri, hours: 16:00-24:00 }
      - { weekdays: sat-sun }
      - { weekdays: mon, hours: 00:00-06:00 }
    to: duty-mail
  - name: alarms
    events: [gateway.*, feed.held, feed.rejected, feed.expiring]
    to: [duty-mail, duty-push]
  - { name: altdorf-refetch, from: altdorf, events: feed.updated, to: altdorf-feed }
  - { name: neustadt-refetch, from: neustadt, events: feed.updated, to: neustadt-feed }
  - { name: bergheim-refetch, from: bergheim, events: feed.updated, to: bergheim-feed }
