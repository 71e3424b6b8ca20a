// A technical reason is made and stored as a code with parameters, and put into words only where it is shown or logged.
// The words are in events/wording/reasons. Those of connections are in outbound/, since that may import no events.

export interface CodedReason {
  code: string;
  params?: Record<string, unknown>;
}

/** A string is shown as it is, in every language: it is someone else's words, or was stored by Weiche 0.1. */
export type Reason = CodedReason | string;

/** By code: the text in each language, with its parameters in braces. Codes are stored, so they must not be renamed. */
export type ReasonTexts = Record<string, readonly [english: string, german: string]>;

type NamesIn<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;
type ParamsOf<Text> = [NamesIn<Text>] extends [never] ? [] : [Record<NamesIn<Text>, number | Reason | Reason[]>];

/** Makes the reasons of `Texts`. The compiler checks each call's code and parameters against them. */
export type ReasonMaker<Texts extends ReasonTexts> = <Code extends keyof Texts & string>(
  code: Code,
  ...params: ParamsOf<Texts[Code][0]>
) => CodedReason;

export function reasonMaker<Texts extends ReasonTexts>(): ReasonMaker<Texts> {
  return (code, ...[params]) => (params ? { code, params } : { code });
}

export interface ReasonLanguage {
  /** Which of a code's texts to take. */
  index: 0 | 1;
  /** Words a parameter whose name ends in "date". */
  day?(date: string): string | undefined;
}

/** A parameter may be a reason itself, or a list of them. A code without a text, as from a newer node, is shown bare. */
export function wordReason(reason: unknown, texts: ReasonTexts, language: ReasonLanguage): string {
  if (Array.isArray(reason)) return reason.map((each) => wordReason(each, texts, language)).join('; ');
  if (typeof reason !== 'object' || reason === null) return String(reason ?? '');
  const { code, params } = reason as CodedReason;
  const text = Object.hasOwn(texts, code) ? texts[code]?.[language.index] : undefined;
  if (text === undefined) return String(code);
  return text.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = wordReason(params?.[name], texts, language);
    return (/date$/i.test(name) && language.day?.(value)) || value;
  });
}

/** An error that Weiche expects carries its reason. Of any other, only the message is known. */
export function reasonOfError(error: unknown): Reason {
  const { codedReason, message } = error as Error & { codedReason?: Reason };
  return codedReason ?? message;
}
