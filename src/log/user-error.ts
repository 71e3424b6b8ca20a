/** A failure that the user can mend. It is shown as its message alone, without a stack. */
export class UserError extends Error {
  constructor(
    message: string,
    /** 1: it failed. 2: wrong usage or configuration. */
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(message);
  }
}

/** Something was asked for by a name or id that is not known. */
export class NotFound extends UserError {
  constructor(message: string) {
    super(message, 2);
  }
}
