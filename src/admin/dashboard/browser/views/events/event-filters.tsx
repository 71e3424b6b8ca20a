import { useState } from 'preact/hooks';
import { FilterFields, SearchFields } from '../../components/filter-fields.tsx';
import { t } from '../../state/language.ts';
import { href, place, type Query, refine } from '../../state/location.ts';

export function EventTabs() {
  const tab = (view: string, label: string) => (
    <a class="tab" href={href(view)} aria-current={place.get().view === view && 'page'}>
      {label}
    </a>
  );
  return (
    <nav class="tabs" aria-label={t('Meldungen', 'Events')}>
      {tab('events', t('Angenommen', 'Accepted'))}
      {tab('refused', t('Abgewiesen und unlesbar', 'Refused and quarantined'))}
    </nav>
  );
}

/** On a phone they are folded away, so that the events come first. */
export function EventFilters({ filter }: { filter: Query }) {
  const [isOpen, setOpen] = useState(false);
  const count = Object.values(filter).filter(Boolean).length;
  return (
    <>
      <button type="button" class="button filters-button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {t('Filter', 'Filters')} {count > 0 && `(${count})`}
      </button>
      <div class={isOpen ? 'filters' : 'filters folded'}>
        <SearchFields value={filter} onChange={refine} />
        <FilterFields value={filter} onChange={refine} />
        {count > 0 && (
          <a class="button" href={href('events')}>
            {t('Zurücksetzen', 'Reset')}
          </a>
        )}
      </div>
    </>
  );
}
