/** Shown as a button or a link. Mail scanners and chat previews open every link, so opening it must change nothing. */
export interface Link {
  label: string;
  url: string;
}

/** What remains on a trip that a booking has left. */
export interface LeftTrip {
  /** The operator that had the booking, if any. */
  operator?: string;
  /** All its open bookings. */
  open: number;
  /** Those of them that the operator holds or, without one, the sink. */
  own: number;
}

/** What a message says beyond its event. It is looked up for each attempt, so that it is true when the message leaves. */
export interface Circumstances {
  /** There are several sources of this kind, such as towns, so the message names its own. */
  namesSource?: boolean;
  /** The event is older than a restore, so it may have been delivered after the backup was made. */
  isFromBackup?: boolean;
  /** Absent where it is not known. */
  leftTrip?: LeftTrip;
  /** At most three, since ntfy shows no more. The first is stressed. */
  links?: Link[];
}
