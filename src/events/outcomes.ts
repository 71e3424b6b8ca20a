/** How a ride stands in the monthly report. `unclosed`: its service day is over, but no end was reported. */
export const OUTCOMES = ['completed', 'noshow', 'canceled', 'unclosed', 'coming'] as const;
export type Outcome = (typeof OUTCOMES)[number];
