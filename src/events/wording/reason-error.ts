import { UserError } from '../../platform/errors.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { inEnglish } from './reasons.ts';

/** An expected failure that may be stored as a problem's reason, and so must be worded in either language. */
export class ReasonError extends UserError {
  constructor(readonly codedReason: CodedReason) {
    super(inEnglish(codedReason));
  }
}
