import { UserError } from '../log/user-error.ts';
import { suggestion } from './nearest.ts';

export function unknownName(what: string, given: string, names: readonly string[]): UserError {
  return new UserError(`There is no ${what} ${JSON.stringify(given)}${suggestion(given, names)}`, 2);
}
