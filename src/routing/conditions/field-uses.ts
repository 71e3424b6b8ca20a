import { isDeepStrictEqual } from 'node:util';
import type { ASTNode } from '@marcbachmann/cel-js';

/** One place where a condition names a field. */
export interface FieldUse {
  /** Such as `['data', 'seats']`. */
  path: string[];
  /** Inside `has()`, where it may be absent. */
  tested: boolean;
  /** The literal texts that it is compared with. */
  comparedWith: string[];
}

const BINDING_MACROS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind']);

function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === 'id') return [node.args];
  if (node.op !== '.' && node.op !== '[]') return undefined;
  const name = node.op === '.' ? node.args[1] : node.args[1].op === 'value' && node.args[1].args;
  const parent = pathOf(node.args[0]);
  return parent && typeof name === 'string' ? [...parent, name] : undefined;
}

function textsIn(node: ASTNode): string[] {
  if (node.op === 'list') return node.args.flatMap(textsIn);
  return node.op === 'value' && typeof node.args === 'string' ? [node.args] : [];
}

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value') return [];
  return ([node.args].flat(3) as (ASTNode | string)[]).filter((child) => typeof child !== 'string');
}

export function fieldUses(node: ASTNode, tested = false, comparedWith: string[] = []): FieldUse[] {
  const path = pathOf(node);
  if (path) return [{ path, tested, comparedWith }];
  if (node.op === '==' || node.op === '!=' || node.op === 'in') {
    const [left, right] = node.args;
    return [...fieldUses(left, false, textsIn(right)), ...fieldUses(right, false, textsIn(left))];
  }
  const uses = childrenOf(node).flatMap((child) => fieldUses(child, node.op === 'call' && node.args[0] === 'has'));
  // In `list.exists(x, …)`, x is the macro's own variable.
  const bound = node.op === 'rcall' && BINDING_MACROS.has(node.args[0]) ? node.args[2][0]?.args : undefined;
  return uses.filter((use) => use.path[0] !== bound);
}

/** The condition is false if the field at `path` has any other text than these. */
export interface RequiredText {
  path: string[];
  texts: string[];
}

function comparison(field: ASTNode, literals: ASTNode[]): RequiredText | undefined {
  const path = pathOf(field);
  const areTexts = literals.every(({ op, args }) => op === 'value' && typeof args === 'string');
  return path && areTexts ? { path, texts: literals.flatMap(textsIn) } : undefined;
}

/** In CEL, one false side makes `&&` false, even if the other side cannot be evaluated. */
export function requiredText(node: ASTNode): RequiredText | undefined {
  if (node.op !== '==' && node.op !== 'in' && node.op !== '&&' && node.op !== '||') return undefined;
  const [left, right] = node.args;
  if (node.op === '==') return comparison(left, [right]) ?? comparison(right, [left]);
  if (node.op === 'in') return right.op === 'list' ? comparison(left, right.args) : undefined;
  const [one, other] = [requiredText(left), requiredText(right)];
  if (node.op === '&&') return one ?? other;
  if (!one || !other || !isDeepStrictEqual(one.path, other.path)) return undefined;
  return { path: one.path, texts: [...one.texts, ...other.texts] };
}
