import { useEffect, useId, useState } from 'preact/hooks';
import { chooseLanguage, language, t } from '../state/language.ts';

interface FieldProps {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
}

/** A name alone, or a value and its label. */
export type Choice = string | [value: string, label: string];

/** `none` labels the empty choice; with `false` there is none. */
export function Select(props: FieldProps & { choices: Choice[]; none?: string | false }) {
  const { label, value = '', onChange, choices, none = t('Alle', 'All') } = props;
  const id = useId();
  const options = new Map(choices.map((choice) => (typeof choice === 'string' ? [choice, choice] : choice)));
  // A link may set a value that is not among the choices. Add it, so that the active filter is visible.
  if (value && !options.has(value)) options.set(value, value);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        {none && <option value="">{none}</option>}
        {[...options].map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Calls `onChange` on Enter or blur, or with `isInstant` on each key. A re-render keeps what is being typed. */
export function Input(
  props: FieldProps & { type: 'search' | 'date' | 'time'; isInstant?: boolean; isDisabled?: boolean },
) {
  const { label, value = '', onChange, type, isInstant, isDisabled } = props;
  const id = useId();
  const [draft, setDraft] = useState(value);
  // The browser shows a date or time that is half typed, but gives its value as empty and sends no event.
  const [isIncomplete, setIncomplete] = useState(false);
  useEffect(() => {
    setDraft(value);
    setIncomplete(false);
  }, [value]);
  return (
    <div class={`field field-${type}`}>
      <label for={id}>{label}</label>
      <input
        id={id}
        type={type as 'search'}
        value={draft}
        autocomplete="off"
        disabled={isDisabled}
        aria-invalid={isIncomplete}
        onBlur={({ currentTarget }) => setIncomplete(currentTarget.validity.badInput)}
        onInput={({ currentTarget }) => {
          setDraft(currentTarget.value);
          if (isInstant || currentTarget.value === '') onChange(currentTarget.value);
        }}
        onChange={({ currentTarget }) => onChange(currentTarget.value)}
      />
      {isIncomplete && <span role="alert">{t('Unvollständig, gilt nicht', 'Incomplete, so not applied')}</span>}
    </div>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  value: Value | undefined;
  choices: [value: Value, label: string][];
  onChange(value: Value): void;
}

/** A few choices side by side. */
export function Segments<Value extends string>({ label, value, choices, onChange }: SegmentsProps<Value>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function LanguageSwitch() {
  return (
    <Segments
      label={t('Sprache', 'Language')}
      value={language.get()}
      choices={[
        ['de', 'Deutsch'],
        ['en', 'English'],
      ]}
      onChange={chooseLanguage}
    />
  );
}
