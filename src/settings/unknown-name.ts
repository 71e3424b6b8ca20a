import { NotFound } from '../log/user-error.ts';
import { suggestion } from './nearest.ts';

export function unknownName(what: string, given: string, names: readonly string[]): NotFound {
  return new NotFound(`There is no ${what} ${JSON.stringify(given)}${suggestion(given, names)}`);
}
