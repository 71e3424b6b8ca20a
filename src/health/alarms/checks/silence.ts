import { coded } from '../../../events/wording/reasons.ts';
import { MINUTE_MS } from '../../../platform/time-units.ts';
import { isDuring } from '../../../routing/during.ts';
import type { AlarmCheck, AlarmContext } from '../check.ts';
import type { AlarmSettings } from '../settings.ts';

/** Measures one source's silence. Each check adds only the operating time since the last one, however long it lasts. */
export class Silence {
  #measured = { from: 0, until: 0, operatingMs: 0 };

  constructor(
    private readonly source: string,
    private readonly rule: AlarmSettings['silence'][string],
  ) {}

  /** The baseline is the time of the first check. Silence is measured from there until a first webhook arrives. */
  check({ counters, now }: Pick<AlarmContext, 'counters' | 'now'>): AlarmCheck {
    const heardAt = counters.last('webhook', this.source);
    return {
      key: { alarm: 'source_silent', source: this.source },
      evaluate: ({ mark: baseline = now, incident }) => {
        const since = heardAt ?? baseline;
        const hasHeardSince = incident && since > Date.parse(incident.alarm.since);
        if (hasHeardSince || !this.#isTooLong(since, now)) return { clearsAtOnce: true, baseline };
        return { fault: { since, reason: heardAt ? undefined : coded('never_heard') }, baseline };
      },
    };
  }

  #isTooLong(from: number, now: number): boolean {
    const { after, during } = this.rule;
    if (!during) return now - from >= after;
    if (this.#measured.from !== from) this.#measured = { from, until: from, operatingMs: 0 };
    const measured = this.#measured;
    while (measured.until < now && measured.operatingMs < after) {
      const end = Math.min(now, (Math.floor(measured.until / MINUTE_MS) + 1) * MINUTE_MS);
      if (isDuring(during, measured.until)) measured.operatingMs += end - measured.until;
      measured.until = end;
    }
    return measured.operatingMs >= after;
  }
}
