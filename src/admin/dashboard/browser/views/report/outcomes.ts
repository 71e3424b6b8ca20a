import type { Outcome } from '../../../../../events/outcomes.ts';
import type { Tone } from '../../components/status.tsx';

export const OUTCOME_TONES: Record<Outcome, Tone> = {
  completed: 'good',
  noshow: 'warning',
  canceled: 'neutral',
  unclosed: 'bad',
  coming: 'waiting',
};
