import type { WeicheEvent } from '../../events/event.ts';
import type { FeedExpiringData, FeedHeldData, FeedPublishedData, FeedRejectedData } from '../../events/gateway-data.ts';
import { eventTypeName } from '../../events/wording/event-names.ts';
import { changesInWords, FEED_WORDS } from '../../events/wording/feed-words.ts';
import type { Language } from '../../events/wording/language.ts';
import { reasonText } from '../../events/wording/reasons.ts';
import { dayText, instantText } from '../../events/wording/times.ts';
import { counted, joined, linesOf, oneLine } from '../../events/wording/values.ts';
import type { Content } from './content.ts';

type FeedData = Partial<FeedPublishedData & FeedHeldData & FeedRejectedData & FeedExpiringData>;

function warningsOf({ codedWarnings, warnings }: FeedData, language: Language): string[] {
  return linesOf(Array.isArray(codedWarnings) ? codedWarnings.map((each) => reasonText(each, language)) : warnings);
}

function contentForType(type: string, data: FeedData, language: Language): Pick<Content, 'tone'> & Partial<Content> {
  const words = FEED_WORDS[language];
  const feed = oneLine(data.feed) ?? 'SINK';
  const todo = (...items: string[]) => [{ heading: words.advice, items, steps: true as const }];
  if (type === 'feed.held')
    return {
      tone: 'caution',
      explanation: data.cause && words.held[data.cause],
      sections: todo(...words.heldAdvice(feed)),
    };
  if (type === 'feed.rejected')
    return { tone: 'bad', explanation: words.rejected, sections: todo(words.fix.rejected, words.refresh(feed)) };
  if (type === 'feed.expiring')
    return {
      tone: 'caution',
      ...(data.daysLeft !== undefined && data.daysLeft >= 0 && { banner: words.expires(data.daysLeft) }),
      explanation: words.expiring,
      sections: todo(words.fix.expiring, words.refresh(feed)),
    };
  return {
    tone: 'good',
    ...(data.rollback && { banner: words.rolledBack }),
    explanation: words.published,
    sections: [
      { heading: words.warnings, items: warningsOf(data, language) },
      {
        heading: words.changes,
        items: changesInWords(data.changes, language).map(({ sum, examples }) => joined(': ', sum, examples)),
      },
    ],
  };
}

export function feedContent(event: WeicheEvent, language: Language): Content {
  const data = (event.data ?? {}) as FeedData;
  const { labels, until, publishedBy } = FEED_WORDS[language];
  const { banner = eventTypeName(event.type, language), ...rest } = contentForType(event.type, data, language);
  const contents = (['routes', 'stops', 'trips', 'stopTimes'] as const).map(
    (table) => data.counts?.[table] !== undefined && counted(data.counts[table], table, language),
  );
  const lastDay = dayText(data.validUntil, language);
  const warnings = warningsOf(data, language).length;
  return {
    subject: joined(
      ', ',
      joined(': ', banner, oneLine(data.feed)),
      warnings > 0 && counted(warnings, 'warnings', language),
    ),
    banner,
    headlines: [oneLine(data.feed) ?? ''],
    facts: [
      {
        label: labels.reason,
        value: oneLine(reasonText(data.codedReason ?? data.reason ?? '', language), 1000),
        stressed: true,
      },
      { label: publishedBy, value: instantText(data.until, language) },
      { label: labels.valid, value: joined(' ', dayText(data.validFrom, language), lastDay && `${until} ${lastDay}`) },
      { label: labels.content, value: joined(', ', ...contents) },
      { label: labels.version, value: oneLine(data.version) },
      { label: labels.url, value: oneLine(data.url) },
    ],
    ...rest,
  };
}
