# yaml-language-server: $schema=./weiche.schema.json
# A practice that takes appointments through BookBase. Copy it into an empty folder as weiche.yaml, put the variables
# into a .env beside it, and run `weiche doctor`. Make each token with `openssl rand -hex 24`.

listen: 127.0.0.1:8080
publicUrl: https://weiche.praxis.example
dataDir: ./data
retention: 90d
personalDataRetention: 90d # counted from a booking's last event, so make it as long as people book ahead

sources:
  praxis: { type: bookbase, secret: "${BOOKBASE_SECRET}" }

sinks:
  reception: # with names: /boards/reception/<token>, and that with .csv for a spreadsheet
    type: board
    title: Termine
    token: ${RECEPTION_TOKEN}
    personalData: include
  calendar: # without names, since a calendar provider reads it: /boards/calendar/<readToken>.ics
    type: board
    title: Termine
    token: ${CALENDAR_TOKEN}
    readToken: ${CALENDAR_READ_TOKEN}
  practice-mail:
    type: email
    smtp: ${SMTP_URL} # such as smtp://user:password@mail.example:587
    from: weiche@praxis.example
    to: empfang@praxis.example

routes:
  - name: appointments
    events: booking.*
    to: [reception, calendar]
  - name: alarms
    events: gateway.*
    to: practice-mail
