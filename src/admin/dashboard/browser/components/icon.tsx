/** The name, beside a railway switch. */
export function Brand() {
  return (
    <span class="brand">
      <svg viewBox="0 0 32 32" fill="none" stroke-width="3" stroke-linecap="round" aria-hidden="true">
        <rect width="32" height="32" rx="8" fill="#14507a" />
        <path d="M8 22c9 0 7-12 18-12" stroke="#ffc94d" />
        <path d="M6 22h20" stroke="#fff" />
      </svg>
      Weiche
    </span>
  );
}

const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';

const PATHS = {
  good: `${RING}M8.2 12.3l2.6 2.6 5-5.4`,
  warning: 'M12 3.8 2.8 19.8h18.4zM12 10v4.2M12 17v.1',
  bad: 'M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM9.2 9.2l5.6 5.6M14.8 9.2l-5.6 5.6',
  waiting: `${RING}M12 7.5V12l3 2`,
  neutral: `${RING}M8.5 12h7`,
  pause: 'M9 5.5v13M15 5.5v13',
  play: 'M8 5.5v13l10.5-6.5z',
  overview: 'M3 12h4l2.5-7 5 14 2.5-7h4',
  events: 'M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5v.1M4.5 12v.1M4.5 17.5v.1',
  dead: 'M3.5 13.5 6 5h12l2.5 8.5V19h-17zM3.5 13.5h5l1 2.5h5l1-2.5h5',
  rides: 'M5 17V6a2 2 0 0 1 2-2h10a2 2 0 0 1 2 2v11zM5 11h14M7.5 17v3M16.5 17v3M8.5 14v.1M15.5 14v.1',
  report: 'M4 20h16M7 16.5v-5M12 16.5V5M17 16.5v-8',
  sinks: 'M3 12h11M10 8l4 4-4 4M13 4.5h7v15h-7',
  feeds: 'M4 6h16v14H4zM4 10.5h16M8.5 3.5v4M15.5 3.5v4',
  compare: 'M4 8h15M15.5 4.5 19 8l-3.5 3.5M20 16H5M8.5 12.5 5 16l3.5 3.5',
  system: 'M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5v.1M7.5 16.5v.1',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20',
  again: 'M4.5 4.5v5h5M4.8 9.5A7.7 7.7 0 1 1 4.6 14',
  menu: 'M4 7h16M4 12h16M4 17h16',
  lock: 'M5.5 10.5h13V20h-13zM8.5 10.5V7.5a3.5 3.5 0 0 1 7 0v3',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
