import { useState } from 'preact/hooks';
import type { Overview } from '../../../operations/overview.ts';
import { LanguageSwitch } from '../components/controls.tsx';
import { Brand, Icon, type IconName } from '../components/icon.tsx';
import { number, t } from '../state/language.ts';
import { href } from '../state/location.ts';
import { failureText, type Role, request, session } from '../state/request.ts';
import { announce } from './toast.tsx';

function signOut() {
  request('sign-out', {}).then(
    () => session.set('none'),
    (error) => {
      const failed = t('Das Abmelden ist nicht gelungen.', 'Signing out has failed.');
      const advice = t(
        'Ihre Sitzung kann noch gültig sein; versuchen Sie es noch einmal.',
        'Your session may still be valid; try again.',
      );
      announce({ tone: 'bad', text: `${failed} ${failureText(error)} ${advice}` });
    },
  );
}

export function Navigation({ view, role, overview }: { view: string; role: Role; overview?: Overview }) {
  const [isOpen, setOpen] = useState(false);
  const dead = overview?.sinks.reduce((sum, sink) => sum + sink.dead, 0);
  const entries: [view: string, icon: IconName, label: string, count?: number][] = [
    ['', 'overview', t('Übersicht', 'Overview'), overview?.problems.length],
    ['events', 'events', t('Meldungen', 'Events')],
    ['dead-letters', 'dead', t('Unzustellbar', 'Dead letters'), dead],
    ['rides', 'rides', t('Fahrten', 'Rides')],
    ['report', 'report', t('Monatsbericht', 'Monthly report')],
    ['sinks', 'sinks', t('Ziele', 'Sinks')],
    ['feeds', 'feeds', t('Fahrplan', 'Timetable')],
    ['reconciliation', 'compare', t('Abgleich', 'Reconciliation')],
    ['system', 'system', 'System'],
  ];
  const current = view === 'trace' || view === 'refused' ? 'events' : view === 'reroute' ? 'rides' : view;
  return (
    <nav class="sidebar" aria-label={t('Hauptmenü', 'Main')}>
      <div class="spread">
        <Brand />
        <button type="button" class="button menu-button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <Icon name="menu" />
          {t('Menü', 'Menu')}
        </button>
      </div>
      <div class={isOpen ? 'menu open' : 'menu'}>
        <ul>
          {entries.map(([target, icon, label, count = 0]) => (
            <li key={target}>
              <a
                class="menu-link"
                href={href(target)}
                aria-current={target === current && 'page'}
                onClick={() => setOpen(false)}
              >
                <Icon name={icon} />
                {label}
                {count > 0 && <span class="count">{number(count)}</span>}
              </a>
            </li>
          ))}
        </ul>
        <div class="stack tight">
          <LanguageSwitch />
          <div class="spread">
            <span class="sub">
              {role === 'admin' ? t('Vollzugriff', 'Administrator') : t('Nur lesen', 'Read only')}
            </span>
            <button type="button" class="button small" onClick={signOut}>
              {t('Abmelden', 'Sign out')}
            </button>
          </div>
        </div>
      </div>
    </nav>
  );
}
