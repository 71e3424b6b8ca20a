/** Marks a secret that `weiche init` made up because the sender had not shown its own yet. */
export const TRIAL_SECRET_PREFIX = 'whsec_trial_';
