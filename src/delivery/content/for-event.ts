import { isBookingType } from '../../events/booking.ts';
import type { WeicheEvent } from '../../events/event.ts';
import { FEED_EVENT_TYPES } from '../../events/event-types.ts';
import { alarmOfType } from '../../events/wording/alarms.ts';
import { eventTypeName } from '../../events/wording/event-names.ts';
import type { Language } from '../../events/wording/language.ts';
import { instantText } from '../../events/wording/times.ts';
import { joined, oneLine } from '../../events/wording/values.ts';
import { valueAt } from '../../platform/json.ts';
import { alarmContent } from './alarm.ts';
import { bookingContent } from './booking.ts';
import type { Circumstances } from './circumstances.ts';
import type { Content, Message } from './content.ts';
import { dataFacts } from './content.ts';
import { feedContent } from './feed.ts';
import { rideListContent } from './ride-list.ts';

const FLAGS = ['test', 'overtaken', 'replay', 'recovered'] as const;

const WORDS = {
  de: {
    tags: { test: '[TEST]', overtaken: '[Veraltet]', replay: '[Erneut gesendet]', recovered: '[Evtl. doppelt]' },
    test: 'TEST: Diese Meldung ist ein erfundenes Beispiel. Bitte nichts veranlassen.',
    overtaken:
      'Veraltet: Zu diesem Vorgang gibt es bereits einen neueren Stand. Bitte prüfen Sie ihn, bevor Sie etwas veranlassen.',
    replay: 'Erneut gesendet: Vielleicht kennen Sie diese Meldung schon.',
    recovered: 'Weiche musste seine Daten wiederherstellen. Vielleicht wurde Ihnen dies schon gemeldet.',
    notTwice: 'Bitte nicht doppelt einplanen.',
    followed: 'Sie erhalten diese Nachricht, weil Ihnen dieser Vorgang schon früher gemeldet wurde.',
    other: 'Meldung',
    unknown: 'Für diese Art von Meldung hat Weiche keinen eigenen Text und gibt sie weiter, wie sie ankam.',
    noBody: 'Der Inhalt dieser Meldung ist nicht mehr gespeichert.',
    updated: 'RufBusle meldet geänderte Fahrplandaten.',
  },
  en: {
    tags: { test: '[TEST]', overtaken: '[Outdated]', replay: '[Sent again]', recovered: '[Possible repeat]' },
    test: 'TEST: This is a made-up sample. Please do not act on it.',
    overtaken: 'Outdated: A newer state is already known. Please check it before you act.',
    replay: 'Sent again: You may have seen this before.',
    recovered: 'Weiche had to restore its data. This may have been reported to you before.',
    notTwice: 'Please do not schedule it twice.',
    followed: 'You get this message because you were told about this booking before.',
    other: 'Event',
    unknown: 'Weiche has no text for this type of event, and shows its data as received.',
    noBody: 'The body of this event is no longer stored.',
    updated: 'RufBusle reports that its timetable data has changed.',
  },
};

function otherContent(event: WeicheEvent, language: Language): Content {
  const words = WORDS[language];
  const known = event.type === 'feed.updated';
  const banner = known ? eventTypeName(event.type, language) : joined(' ', words.other, oneLine(event.type));
  return {
    subject: `${banner}: ${event.source}`,
    tone: 'quiet',
    banner,
    headlines: [event.source],
    explanation: known ? words.updated : words.unknown,
    facts: dataFacts(event.data),
  };
}

/** For an event of a `webhook` source. Titles show on locked phones and in lists, so they take nothing from its body. */
function genericContent({ source, type, subject, data }: WeicheEvent, language: Language): Content {
  return {
    subject: joined(' ', `${source}:`, type, oneLine(subject)),
    tone: 'quiet',
    banner: source,
    headlines: [type, oneLine(subject) ?? ''],
    explanation: data === undefined ? WORDS[language].noBody : undefined,
    facts: dataFacts(data),
    thread: subject === undefined ? undefined : ['subject', source, subject],
  };
}

function baseContent(event: WeicheEvent, language: Language, circumstances: Circumstances): Content {
  if (event.generic) return genericContent(event, language);
  if (isBookingType(event.type)) return bookingContent(event, language, circumstances);
  // A sender may use any type, but only Weiche's own events have the data that these mails rely on.
  if (event.origin !== 'gateway') return otherContent(event, language);
  const alarm = alarmOfType(event.type);
  if (alarm) return alarmContent(event, alarm, language);
  if (event.type === 'rides.listed' && Array.isArray(valueAt(event.data, 'trips')))
    return rideListContent(event, language, circumstances);
  return (FEED_EVENT_TYPES.some((type) => type === event.type) ? feedContent : otherContent)(event, language);
}

/** The wording that mails, pushes, chat messages and templates share. */
export function messageFor(event: WeicheEvent, language: Language, circumstances: Circumstances = {}): Message {
  const words = WORDS[language];
  const content = baseContent(event, language, circumstances);
  // A replay already says that the reader may know it.
  const recovered = (event.recovered || circumstances.isFromBackup) && !event.replay;
  const flags = FLAGS.filter((flag) => (flag === 'recovered' ? recovered : event[flag]));
  const noticeOf = (flag: (typeof FLAGS)[number]) =>
    joined(' ', words[flag], (flag === 'replay' || flag === 'recovered') && !event.generic && words.notTwice);
  const reconciled = event.origin === 'reconciliation';
  // A reconciled event's `occurredAt` only places it in its booking's order.
  const time = instantText(reconciled ? event.receivedAt : event.occurredAt, language);
  return {
    ...content,
    tone: event.overtaken ? 'quiet' : content.tone,
    headlines: content.headlines.filter(Boolean),
    notices: [...flags.map(noticeOf), ...(content.notices ?? [])].filter(Boolean),
    explanation: joined(' ', content.explanation, event.followed && words.followed),
    sections: content.sections?.filter(({ items }) => items.length > 0),
    links: circumstances.links ?? [],
    tags: joined(' ', ...flags.map((flag) => words.tags[flag])),
    footer: joined(' · ', 'Weiche', event.source, time, event.id),
  };
}
