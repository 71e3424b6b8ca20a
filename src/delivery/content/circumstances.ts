/** Shown as a button or a link. Mail scanners and chat previews open every link, so opening it must change nothing. */
export interface Link {
  label: string;
  url: string;
}

/** What a message says beyond its event. It is looked up for each attempt, so that it is true when the message leaves. */
export interface Circumstances {
  /** There are several sources of this kind, such as towns, so the message names its own. */
  namesSource?: boolean;
  /** For a booking that has left a trip: the reader's other open bookings on it. Absent where that is not known. */
  othersOnTrip?: number;
  /** At most three, since ntfy shows no more. The first is stressed. */
  links?: Link[];
}
