pragma solidity 0.8.39;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// For a devnet: anyone can mint it.
contract TestToken is ERC20 {
    uint8 private immutable DECIMALS;

    constructor(string memory ticker, uint8 places) ERC20(ticker, ticker) {
        DECIMALS = places;
    }

    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    function decimals() public view override returns (uint8) {
        return DECIMALS;
    }
}
