#nullable enable
using System;

namespace Edgeroom
{
    /// <summary>How a field that fits in one number relates to the integer that the wire carries for it.</summary>
    internal sealed class Scale
    {
        private const double Turn = 2 * Math.PI;
        private static readonly object[] Booleans = { false, true };

        private readonly double min;
        private readonly double max;
        private readonly double stepsPerUnit;

        // The high bits of 64 that an angle's integer does not use. 0 for the other kinds.
        private readonly int spareBits;

        // What each number stands for, in a bool or an enum.
        private readonly object[]? labels;

        public Scale(Spec spec)
        {
            (min, max) = (spec.Min, spec.Max);
            IsIntegral = spec.Kind != Kind.Float;
            IsLossy = spec.Kind is Kind.Fixed or Kind.Angle;
            labels = spec.Kind is Kind.Enum ? spec.Labels : spec.Kind is Kind.Bool or Kind.Trigger ? Booleans : null;
            if (spec.Kind is Kind.Fixed) stepsPerUnit = 1 / spec.Step;
            if (spec.Kind is Kind.Angle)
            {
                if (spec.Bits is < 2 or > 30) throw Plain.Damaged("An angle has too few or too many bits.");
                stepsPerUnit = (1 << (int)spec.Bits) / Turn;
                spareBits = 64 - (int)spec.Bits;
            }
            if (IsLossy && !(stepsPerUnit > 0 && double.IsFinite(stepsPerUnit)))
            {
                throw Plain.Damaged("A step is not above 0.");
            }
        }

        /// <summary>False for a float, which the wire carries whole and never as a difference.</summary>
        public bool IsIntegral { get; }

        /// <summary>Whether the wire rounds it.</summary>
        public bool IsLossy { get; }

        /// <summary>Whether values between two others make sense, so that it may be interpolated.</summary>
        public bool IsContinuous => IsLossy || !IsIntegral;

        public bool Allows(double rounded) =>
            labels is null ? double.IsFinite(rounded) : rounded >= 0 && rounded < labels.Length;

        /// <summary>
        /// Takes an angle's integer, or a difference of two, the short way round. Other kinds pass through.
        /// </summary>
        public double Wrap(double rounded) => spareBits == 0 ? rounded : (long)rounded << spareBits >> spareBits;

        /// <summary>The same for an angle in radians.</summary>
        public double ShortWay(double exact) => spareBits == 0 ? exact : exact - Turn * Math.Floor(exact / Turn + 0.5);

        /// <summary>
        /// What a rounded number stands for. It may lie between two integers, as it does while interpolating.
        /// </summary>
        public double Unround(double rounded) =>
            IsLossy ? Math.Min(Math.Max(rounded / stepsPerUnit, min), max) : rounded;

        public object? ToPlain(double number) => !Allows(number) ? null : labels is null ? number : labels[(int)number];

        public double FromPlain(object? value) =>
            labels is null ? value as double? ?? double.NaN : Array.IndexOf(labels, value);
    }
}
