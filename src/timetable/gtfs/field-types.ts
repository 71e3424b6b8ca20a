import { IANAZone } from 'luxon';
import { coded } from '../../events/wording/reasons.ts';
import type { CodedReason } from '../../platform/reason.ts';
import { parseDay } from './service-days.ts';

/** One of the GTFS reference's types of value. */
export interface FieldType {
  /** What is said of a value that is not of this type. */
  fault: CodedReason;
  accepts(value: string): boolean;
}

const matching = (fault: CodedReason, pattern: RegExp): FieldType => ({
  fault,
  accepts: (value) => pattern.test(value),
});

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function between(fault: CodedReason, min: number, max: number): FieldType {
  return { fault, accepts: (value) => DECIMAL.test(value) && Number(value) >= min && Number(value) <= max };
}

/** An enumeration of single digits. */
export function digit(min: number, max: number): FieldType {
  const fault = coded(max === min + 1 ? 'not_either_digit' : 'not_digit', { min, max });
  return { fault, accepts: (value) => value.length === 1 && value >= `${min}` && value <= `${max}` };
}

export const FLAG = digit(0, 1);
export const INTEGER = matching(coded('not_integer'), /^-?\d+$/);
export const COUNT = matching(coded('not_integer_from', { min: 0 }), /^\d+$/);
export const POSITIVE = matching(coded('not_integer_from', { min: 1 }), /^0*[1-9]\d*$/);
export const NUMBER = matching(coded('not_number'), DECIMAL);
export const PRICE = between(coded('not_price'), 0, Infinity);
export const LATITUDE = between(coded('not_latitude'), -90, 90);
export const LONGITUDE = between(coded('not_longitude'), -180, 180);
export const TIME = matching(coded('not_time'), /^\d{1,3}:[0-5]\d:[0-5]\d$/);
export const WEB_ADDRESS = matching(coded('not_web_address'), /^https?:\/\/\S+$/i);
export const CURRENCY = matching(coded('not_currency'), /^[A-Z]{3}$/);
export const LANGUAGE = matching(coded('not_language'), /^[a-z]{2,3}(-[a-z\d]{1,8})*$/i);
/** The reference's own types, or the extended ones that European feeds use. */
export const ROUTE_TYPE = matching(coded('not_route_type'), /^([0-7]|1[12]|([1-9]|1[0-7])\d\d)$/);

export const DATE: FieldType = {
  fault: coded('not_date'),
  accepts: (value) => value.length === 8 && parseDay(value) !== undefined,
};

export const TIME_ZONE: FieldType = {
  fault: coded('not_time_zone'),
  accepts: (value) => IANAZone.create(value).isValid,
};
