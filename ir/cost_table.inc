// Written by `./dev calibrate`: {instructions, multiplies} for each primitive.
{75, {{
    {1.00, 0.00},  // Add32
    {2.25, 0.00},  // Add64
    {1.00, 0.00},  // AddCarry32
    {2.25, 0.00},  // AddCarry64
    {2.75, 0.00},  // StartChain64
    {1.00, 0.00},  // Compare32
    {2.00, 0.00},  // Compare64
    {1.00, 0.00},  // Select32
    {2.25, 0.00},  // Select64
    {1.00, 0.00},  // Logic32
    {1.00, 0.00},  // Shift32
    {1.00, 1.00},  // MulLo32
    {1.00, 1.00},  // MulHi32
    {1.00, 1.00},  // MulWide
    {1.00, 1.00},  // MadCarryPair
    {2.00, 1.00},  // MadCarryHalf
    {4.00, 3.00},  // MulLo64
    {1.88, 1.00},  // MulLo64OfWords
    {7.00, 4.00},  // MulHi64
    {18.62, 4.00},  // SignedMulHi64
    {4.25, 0.00},  // Min64
}}},
{80, {{
    {1.00, 0.00},  // Add32
    {2.25, 0.00},  // Add64
    {1.00, 0.00},  // AddCarry32
    {2.25, 0.00},  // AddCarry64
    {2.75, 0.00},  // StartChain64
    {1.00, 0.00},  // Compare32
    {2.00, 0.00},  // Compare64
    {1.00, 0.00},  // Select32
    {2.00, 0.00},  // Select64
    {1.00, 0.00},  // Logic32
    {1.00, 0.00},  // Shift32
    {1.00, 1.00},  // MulLo32
    {1.00, 1.00},  // MulHi32
    {1.00, 1.00},  // MulWide
    {1.00, 1.00},  // MadCarryPair
    {2.00, 1.00},  // MadCarryHalf
    {4.00, 3.00},  // MulLo64
    {2.00, 1.00},  // MulLo64OfWords
    {7.00, 4.00},  // MulHi64
    {18.00, 4.00},  // SignedMulHi64
    {3.75, 0.00},  // Min64
}}},
{90, {{
    {1.00, 0.00},  // Add32
    {2.25, 0.00},  // Add64
    {1.00, 0.00},  // AddCarry32
    {2.25, 0.00},  // AddCarry64
    {2.75, 0.00},  // StartChain64
    {1.00, 0.00},  // Compare32
    {2.00, 0.00},  // Compare64
    {1.00, 0.00},  // Select32
    {2.00, 0.00},  // Select64
    {1.00, 0.00},  // Logic32
    {1.00, 0.00},  // Shift32
    {1.00, 1.00},  // MulLo32
    {1.00, 1.00},  // MulHi32
    {1.00, 1.00},  // MulWide
    {1.00, 1.00},  // MadCarryPair
    {2.00, 1.00},  // MadCarryHalf
    {4.00, 3.00},  // MulLo64
    {2.00, 1.00},  // MulLo64OfWords
    {7.00, 4.00},  // MulHi64
    {18.00, 4.00},  // SignedMulHi64
    {3.75, 0.00},  // Min64
}}},
{100, {{
    {1.00, 0.00},  // Add32
    {2.25, 0.00},  // Add64
    {1.00, 0.00},  // AddCarry32
    {2.25, 0.00},  // AddCarry64
    {2.75, 0.00},  // StartChain64
    {1.00, 0.00},  // Compare32
    {2.00, 0.00},  // Compare64
    {1.00, 0.00},  // Select32
    {2.00, 0.00},  // Select64
    {1.00, 0.00},  // Logic32
    {1.00, 0.00},  // Shift32
    {1.00, 1.00},  // MulLo32
    {1.00, 1.00},  // MulHi32
    {1.00, 1.00},  // MulWide
    {1.00, 1.00},  // MadCarryPair
    {2.00, 1.00},  // MadCarryHalf
    {4.00, 3.00},  // MulLo64
    {2.00, 1.00},  // MulLo64OfWords
    {7.00, 4.00},  // MulHi64
    {18.00, 4.00},  // SignedMulHi64
    {3.75, 0.00},  // Min64
}}},
{120, {{
    {1.00, 0.00},  // Add32
    {1.00, 0.00},  // Add64
    {1.00, 0.00},  // AddCarry32
    {1.00, 0.00},  // AddCarry64
    {2.00, 0.00},  // StartChain64
    {1.00, 0.00},  // Compare32
    {1.00, 0.00},  // Compare64
    {1.00, 0.00},  // Select32
    {1.00, 0.00},  // Select64
    {1.00, 0.00},  // Logic32
    {1.00, 0.00},  // Shift32
    {1.00, 1.00},  // MulLo32
    {1.00, 1.00},  // MulHi32
    {1.00, 1.00},  // MulWide
    {1.00, 1.00},  // MadCarryPair
    {2.00, 1.00},  // MadCarryHalf
    {4.00, 3.00},  // MulLo64
    {2.00, 1.00},  // MulLo64OfWords
    {7.00, 4.00},  // MulHi64
    {18.38, 4.00},  // SignedMulHi64
    {1.00, 0.00},  // Min64
}}},
