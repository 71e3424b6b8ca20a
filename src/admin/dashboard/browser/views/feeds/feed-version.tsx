import { useState } from 'preact/hooks';
import { FEED_WORDS } from '../../../../../events/wording/feed-words.ts';
import { inEnglish, reasonText } from '../../../../../events/wording/reasons.ts';
import { dayText } from '../../../../../events/wording/times.ts';
import { counted } from '../../../../../events/wording/values.ts';
import type { FeedStatus, FetchReport } from '../../../../../timetable/feeds/status.ts';
import { AdminButton } from '../../components/admin-button.tsx';
import { Badge } from '../../components/status.tsx';
import { Detail } from '../../components/texts.tsx';
import { Time } from '../../components/time.tsx';
import { openDialog } from '../../dialogs/dialog.tsx';
import type { Message } from '../../shell/toast.tsx';
import { language, t } from '../../state/language.ts';
import { FeedChanges } from './feed-changes.tsx';
import { PublishDialog } from './publish-dialog.tsx';

export function feedOutcome({ result, detail: english, codedDetail }: FetchReport): Message {
  const detail = reasonText(codedDetail ?? english, language.get());
  const messages: Record<FetchReport['result'], Message> = {
    published: { tone: 'good', text: t('Fahrplan veröffentlicht', 'Timetable published') },
    unchanged: { tone: 'good', text: t('Keine Änderung', 'No change') },
    held: { tone: 'warning', text: t('Neue Version zurückgehalten', 'New version held') },
    missing: { tone: 'warning', text: t('Die Quelle hat keinen Fahrplan', 'The source has no timetable') },
    rejected: { tone: 'bad', text: `${t('Abgelehnt', 'Rejected')}: ${detail}` },
    failed: { tone: 'bad', text: `${t('Fehlgeschlagen', 'Failed')}: ${detail}` },
  };
  return messages[result];
}

interface Props {
  feed: FeedStatus;
  kept: FeedStatus['versions'][number];
}

export function FeedVersion({ feed, kept }: Props) {
  const { version, validFrom, validUntil, counts, codedWarnings: warnings, fetchedAt } = kept;
  const [isCurrent, isHeld] = [feed.current, feed.held].map((each) => each?.version === version);
  const isCalledOff = feed.calledOff === version;
  const isWaiting = isHeld || isCalledOff;
  const previous = isWaiting
    ? feed.current
    : feed.versions.slice(feed.versions.indexOf(kept) + 1).find((each) => each.publishedAt);
  const [showsChanges, setShowsChanges] = useState(Boolean(isCurrent || isWaiting));
  const lang = language.get();
  return (
    <li class="entry stack tight">
      <div class="spread">
        <div class="row">
          <h3 class="id">{version}</h3>
          {isCurrent && <Badge tone="good">{t('Veröffentlicht', 'Published')}</Badge>}
          {isHeld && <Badge tone="warning">{t('Zurückgehalten', 'Held')}</Badge>}
          {isCalledOff && <Badge tone="waiting">{t('Nicht freigegeben', 'Not accepted')}</Badge>}
          <span class="muted">
            <Time at={fetchedAt} />
          </span>
        </div>
        {!isCurrent && (
          <AdminButton
            look={isHeld ? 'small primary' : 'small'}
            onClick={() => openDialog(<PublishDialog feed={feed} kept={kept} />)}
          >
            {isWaiting ? t('Freigeben …', 'Accept …') : t('Hierauf zurücksetzen …', 'Roll back to this …')}
          </AdminButton>
        )}
      </div>
      <p class="sub">
        {dayText(validFrom, lang)} – {dayText(validUntil, lang)} ·{' '}
        {(['routes', 'stops', 'trips'] as const).map((kind) => counted(counts[kind], kind, lang)).join(', ')}
      </p>
      {previous && (
        <details open={showsChanges} onToggle={({ currentTarget }) => setShowsChanges(currentTarget.open)}>
          <summary>{t(`Änderungen gegenüber ${previous.version}`, `Changes from ${previous.version}`)}</summary>
          {showsChanges && <FeedChanges sink={feed.sink} from={previous.version} to={version} />}
        </details>
      )}
      {warnings.length > 0 && (
        <details>
          <summary>{`${FEED_WORDS[lang].warnings} (${warnings.length})`}</summary>
          {warnings.map((warning) => (
            <Detail key={inEnglish(warning)} text={warning} />
          ))}
        </details>
      )}
    </li>
  );
}
