interface DemoValues {
  token: string;
  secret: string;
  apiUrl: string;
  apiKey: string;
  dispatchUrl: string;
  smtpUrl: string;
  boardToken: string;
  publicUrl: string;
}

export const configText = ({
  token,
  secret,
  apiUrl,
  apiKey,
  dispatchUrl,
  smtpUrl,
  boardToken,
  publicUrl,
}: DemoValues) => `\
listen: 127.0.0.1:0
publicUrl: ${publicUrl}
admin:
  listen: 127.0.0.1:0
  token: "${token}"
instance: demo
logLevel: warn
alarms: # by default 1m and 30s
  sinkDownAfter: 1s
  clearAfter: 1s

sources:
  musterstadt:
    type: rufbusle
    secret: ${secret}
    api:
      url: ${apiUrl}
      key: ${apiKey}

sinks:
  dispatch:
    type: http
    url: ${dispatchUrl}
  duty-mail:
    type: email
    smtp: ${smtpUrl}
    from: weiche@musterstadt.example
    to: leitstelle@musterstadt.example
    language: en
  taxi-mail:
    type: email
    smtp: ${smtpUrl}
    from: weiche@musterstadt.example
    to: dispo@taxi.example
    language: en
  taxi-board:
    type: board
    token: "${boardToken}"
    title: Taxi Musterstadt
    language: en
  timetable:
    type: gtfs
    source: musterstadt
    public: true

operators:
  - name: taxi
    when: data.transportMode == "TAXI"
    to: [taxi-mail, taxi-board]
    confirmWithin: 30m
  - name: kreisbus
    to: dispatch

routes:
  - name: timetable-news
    events: feed.published
    to: dispatch
  - name: wheelchair
    events: booking.*
    when: data.wheelchairUsers > 0
    to: duty-mail
  - name: refetch
    events: feed.updated
    to: timetable
  - name: alarms
    events: gateway.*
    to: duty-mail
`;
