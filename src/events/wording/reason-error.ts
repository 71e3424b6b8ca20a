import { UserError } from '../../platform/errors.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { inEnglish } from './reasons.ts';

/** An expected failure that may be stored as a problem's reason or shown in the dashboard, so it has both languages. */
export class ReasonError extends UserError {
  constructor(readonly codedReason: CodedReason) {
    super(inEnglish(codedReason));
  }
}
